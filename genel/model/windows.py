"""Cuts a document into windows of tokens, each of which is encoded once for all its mentions."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np

from genel.documents import Document
from genel.kb.titles import capitalised
from genel.kb.vocabulary import Vocabulary

MAX_PROMPT = 32  # tokens
OUTSIDE, BEGINS, CONTINUES = range(3)  # a token's mark

_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]")
_SHOUTED = re.compile(r"\b[^\W\da-z_]{5,}\b")


@dataclass(frozen=True, slots=True)
class Query:
    """A request to the decoder: what is the name of the entity at these tokens of the window?"""

    mention: int  # its place in the document
    start: int
    end: int
    prompt: list[int]


@dataclass(frozen=True, slots=True)
class Window:
    tokens: np.ndarray
    marks: np.ndarray
    queries: list[Query]


class Cuts:
    """Window n answers for the tokens from n strides on. It has context on both sides, after the first tokens."""

    def __init__(self, length: int, size: int) -> None:
        self.length, self.context = length, size // 16
        room = size - 2
        self.count = 1 if length <= room else -(-length // (room - 3 * self.context))
        self.stride = -(-length // self.count)

    def places(self, number: int) -> tuple[np.ndarray, int]:
        """The tokens of a window, and what to add to the place of one in the document to get its place there."""
        first = max(number * self.stride - self.context, 0)
        last, lead = min((number + 1) * self.stride + self.context, self.length), min(self.context, first)
        return np.r_[:lead, first:last], 1 + lead - first


def cut_windows(document: Document, vocabulary: Vocabulary, size: int) -> list[Window]:
    """Windows of at most `size` tokens. Each mention is queried in one of them, with context on both sides."""
    if not document.mentions:
        return []
    tokens, spans = _tokenize(document, vocabulary)
    marks = np.full(len(tokens), OUTSIDE)
    for start, end in spans:
        marks[start:end] = CONTINUES
    marks[[start for start, _ in spans]] = BEGINS
    prompts = encode_prompts([document.surface(mention) for mention in document.mentions], vocabulary)

    cuts = Cuts(len(tokens), size)
    members: dict[int, list[int]] = {}
    for mention, (start, _) in enumerate(spans):
        members.setdefault(start // cuts.stride, []).append(mention)

    windows = []
    for number, mentions in sorted(members.items()):
        places, shift = cuts.places(number)
        end = int(places[-1]) + 1
        queries = [Query(m, spans[m][0] + shift, min(spans[m][1], end) + shift, prompts[m]) for m in mentions]
        windows.append(frame(tokens[places], marks[places], queries, vocabulary))
    return windows


def frame(tokens: np.ndarray, marks: np.ndarray, queries: list[Query], vocabulary: Vocabulary) -> Window:
    return Window(np.r_[vocabulary.bos, tokens, vocabulary.eos], np.r_[OUTSIDE, marks, OUTSIDE], queries)


def encode_prompts(surfaces: list[str], vocabulary: Vocabulary) -> list[list[int]]:
    """`</s> Mention <s>`, cased as a title would be so that the decoder can copy its tokens."""
    cased = (capitalised(_SHOUTED.sub(_quieter, unicodedata.normalize("NFC", surface[:1000]))) for surface in surfaces)
    return [[vocabulary.eos, *tokens[:MAX_PROMPT], vocabulary.bos] for tokens in vocabulary.encode_names(cased)]


def _quieter(word: re.Match[str]) -> str:
    return word[0].capitalize() if word[0].isupper() else word[0]


def _tokenize(document: Document, vocabulary: Vocabulary) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """The text is cut at the mentions' edges, so that no token crosses one and each starts as a name does."""
    text = document.text
    starts = {0} | {mention.start for mention in document.mentions}
    cuts = sorted(starts | {mention.end for mention in document.mentions} | {len(text)})
    pieces = []
    for start, end in pairwise(cuts):
        spaced = start in starts or text[start - 1].isspace()
        piece = _ODD_SPACE.sub(lambda gap: "\n " if "\n" in gap[0] else " ", " " * spaced + text[start:end])
        pieces.append(unicodedata.normalize("NFC", piece).rstrip(" "))
    encoded = vocabulary.encode(pieces)
    token_at = dict(zip(cuts, accumulate(map(len, encoded), initial=0)))
    spans = [(token_at[mention.start], token_at[mention.end]) for mention in document.mentions]
    return np.fromiter(chain.from_iterable(encoded), np.int64), spans
