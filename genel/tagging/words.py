"""Splits a text into the words that get tags, and lays those out in windows."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from genel.documents import Document
from genel.kb.vocabulary import Vocabulary
from genel.kb.words import WORD
from genel.model.windows import Cuts, Window, frame

_WORD_OR_SYMBOL = re.compile(rf"{WORD.pattern}|[^\s\ufeff]")
_OPENERS = '([{"“‘_*#@'
_MAX_WORD = 12  # tokens that the encoder sees
_SHOUTED = 1  # the mark on a word in capitals, which the encoder gets in title case: capitals tokenize badly
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


class Word(NamedTuple):
    start: int
    end: int
    text: str
    gap: str  # before it: nothing, a space or a line feed


@dataclass(frozen=True, slots=True)
class Passage:
    """A window, and the consecutive words that it answers for."""

    window: Window
    words: slice
    places: np.ndarray  # [words]; of each one's first token in the window
    all_places: np.ndarray  # the same for every word of the window, and for its two ends


def split_words(text: str) -> list[Word]:
    """Runs of letters and digits, and each other character that is no space."""
    words: list[Word] = []
    end = 0
    for found in _WORD_OR_SYMBOL.finditer(text):
        start, word = found.start(), found[0]
        if start > end:
            gap = "\n" if "\n" in text[end:start] and words else " "
        else:
            gap = " " if not start or text[start - 1] in _OPENERS else ""
        end = found.end()
        words.append(Word(start, end, word if word.isascii() else _plain(word), gap))
    return words


def places_of(document: Document, words: Sequence[Word]) -> list[tuple[int, int]]:
    """Each mention's first word, and the word after its last."""
    starts, ends = [word.start for word in words], [word.end for word in words]
    return [(bisect_right(ends, mention.start), bisect_left(starts, mention.end)) for mention in document.mentions]


def cut_passages(words: Sequence[Word], vocabulary: Vocabulary, size: int) -> list[Passage]:
    if not words:
        return []
    spelled = [" " * bool(word.gap) + word.text[:100] for word in words]
    distinct = list(set(spelled))
    shouted = {word for word in distinct if word.isupper() and len(word.strip()) > 3}
    line_feed, *encoded = vocabulary.encode(["\n", *(word.title() if word in shouted else word for word in distinct)])
    tokens_of = {word: tokens[:_MAX_WORD] for word, tokens in zip(distinct, encoded)}
    breaks = np.array([word.gap == "\n" for word in words])
    pieces = [line_feed * broken + tokens_of[word] for word, broken in zip(spelled, breaks.tolist())]
    lengths = np.array(list(map(len, pieces)))
    tokens = np.fromiter(chain.from_iterable(pieces), np.int64)
    marks = np.repeat([_SHOUTED * (word in shouted) for word in spelled], lengths)
    firsts = lengths.cumsum() - lengths + len(line_feed) * breaks
    opens = np.zeros(len(tokens), bool)
    opens[firsts] = True

    cuts, passages = Cuts(len(tokens), size), []
    bounds = np.searchsorted(firsts, np.arange(cuts.count + 1) * cuts.stride).tolist()
    for number in range(cuts.count):
        if (own := slice(*bounds[number : number + 2])).start < own.stop:
            places, shift = cuts.places(number)
            window = frame(tokens[places], marks[places], [], vocabulary)
            passages.append(Passage(window, own, firsts[own] + shift, np.flatnonzero([1, *opens[places].tolist(), 1])))
    return passages


def _plain(word: str) -> str:
    return unicodedata.normalize("NFC", word).translate(_STRAIGHT)
