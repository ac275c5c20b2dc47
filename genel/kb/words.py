"""What a word is, and the titles that can be put together from a document's words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import marisa_trie
import numpy as np

from genel.kb.titles import ASCII_MARKS, NOT_ALPHANUMERIC, fold

WIDTH = 7  # of a title's words, the rarest are kept
WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")  # letters and digits, with any combining accents
_JOINED = re.compile(rf"{WORD.pattern}(?:[.'’]{WORD.pattern})*")
_SPACED = bytes.maketrans(ASCII_MARKS, b" " * len(ASCII_MARKS))
STOP_WORDS = frozenset(("a", "an", "and", "at", "by", "for", "in", "of", "on", "s", "the", "to"))


@lru_cache(50_000)
def words_of(text: str) -> tuple[str, ...]:
    """Folded. `U.S.` and `O'Hara` are one word each."""
    if text.isascii() and "." not in text and "'" not in text:
        return tuple(_split(text))
    return tuple(map(fold, _JOINED.findall(text)))


@lru_cache(50_000)
def key_words(text: str) -> tuple[str, ...]:
    """Folded, with no dots or plural `s`, and without stop words: `Deserts of the U.S.` gives desert, us.

    Indexes and models store these, so a change here needs a new version of both formats.
    """
    words = _split(text.replace(".", ""))
    return tuple([word.removesuffix("s") if len(word) > 3 else word for word in words if word not in STOP_WORDS])


def _split(text: str) -> list[str]:
    """The runs of letters and digits, folded."""
    if text.isascii():
        return text.encode().translate(_SPACED).lower().decode().split()
    return [fold(word) for word in NOT_ALPHANUMERIC.split(text) if word]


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
        starts, ends = self.start[numbers], self.start[numbers + 1]
        spans = map(slice, starts.tolist(), ends.tolist())
        seconds = np.concatenate([self.second[:0], *map(self.second.__getitem__, spans)])
        hits, taken = _among(seconds, numbers)[0], (ends - starts).cumsum()
        owner = np.searchsorted(taken, hits, "right")
        rows = hits + (ends - taken)[owner]
        words = np.column_stack([numbers[owner], seconds[hits], self.rest[rows]])
        places = np.full(words.shape, -1)
        places.put(*_among(words.ravel(), numbers))
        return Found(self.entity[rows], words, places)


def _among(values: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which values are among the numbers, and where. Their low bits rule most out, in a table that fits the cache."""
    possible, order = np.zeros(2**16, bool), numbers.argsort()
    possible[numbers.astype(np.uint16)] = True
    hits = np.flatnonzero(possible.take(values.astype(np.uint16)))
    places = order.take(np.searchsorted(numbers[order], values[hits]), mode="clip")
    found = numbers[places] == values[hits]
    return hits[found], places[found]
