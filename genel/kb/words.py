"""What a word is, and the titles that can be put together from a document's words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import marisa_trie
import numpy as np

from genel.kb.titles import NOT_ALPHANUMERIC, fold

WIDTH = 7  # of a title's words, the rarest are kept
WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")  # letters and digits, with any combining accents
_JOINED = re.compile(rf"{WORD.pattern}(?:[.'’]{WORD.pattern})*")
STOP_WORDS = frozenset(("a", "an", "and", "at", "by", "for", "in", "of", "on", "s", "the", "to"))


@lru_cache(20_000)
def words_of(text: str) -> tuple[str, ...]:
    """Folded. `U.S.` and `O'Hara` are one word each."""
    return tuple(map(fold, _JOINED.findall(text)))


@lru_cache(50_000)
def key_words(text: str) -> tuple[str, ...]:
    """Folded, with no dots or plural `s`, and without stop words: `Deserts of the U.S.` gives desert, us.

    Indexes and models store these, so a change here needs a new version of both formats.
    """
    words = (fold(word) for word in NOT_ALPHANUMERIC.split(text.replace(".", "")) if word)
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words if word not in STOP_WORDS)


@dataclass(frozen=True)
class Found:
    """Titles whose two rarest words a document has."""

    entities: np.ndarray  # [titles]
    words: np.ndarray  # [titles, WIDTH]; padded with the number that no word has
    places: np.ndarray  # [titles, WIDTH]; of each word among the document's, or -1


@dataclass(frozen=True)
class TitleWords:
    """Each title of two key words or more is filed once, under its rarest, so that no word has a long list."""

    numbers: marisa_trie.Trie
    rarity: np.ndarray  # [words + 1]; minus the log of the share of titles that have it, and 0 for the padding
    start: np.ndarray  # [words + 1]; where each word's titles start
    entity: np.ndarray  # [titles]
    second: np.ndarray  # [titles]; the next rarest word
    rest: np.ndarray  # [titles, WIDTH - 2]

    def numbers_of(self, words: Iterable[str]) -> dict[str, int]:
        return {word: number for word in words if (number := self.numbers.get(word)) is not None}

    def find(self, numbers: np.ndarray) -> Found:
        """`numbers` are those of a document's distinct words."""
        place = np.zeros(len(self.rarity), np.min_scalar_type(-2 - len(numbers)))  # from 1
        place[numbers] = np.arange(1, len(numbers) + 1)
        starts, ends = self.start[numbers], self.start[numbers + 1]
        seconds = np.concatenate([self.second[:0], *map(self.second.__getitem__, map(slice, starts, ends))])
        hits, taken = np.flatnonzero(place.take(seconds)), (ends - starts).cumsum()
        owner = np.searchsorted(taken, hits, "right")
        rows = hits + (ends - taken)[owner]
        words = np.column_stack([numbers[owner], seconds[hits], self.rest[rows]])
        return Found(self.entity[rows], words, place[words] - 1)
