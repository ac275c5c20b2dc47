"""Turns documents into batches of windows, each with the titles that its mentions should get."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from genel.documents import Document
from genel.kb.vocabulary import Vocabulary
from genel.model.windows import Window, cut_windows
from genel.training.recipe import Recipe

_MAX_NAME = 64  # tokens of a title that are learned
_TRIAL_DRAWS = 300  # from which the size of one is estimated


class Batch(NamedTuple):
    windows: list[Window]
    names: list[list[int]]  # the title of each query, with `</s>`


class _Row(NamedTuple):
    window: Window
    names: list[list[int]]
    size: int  # the encoder's and the decoder's tokens together


class Examples:
    """Batches of about `batch_tokens` tokens, in the documents' order."""

    def __init__(self, documents: Iterable[Document], vocabulary: Vocabulary, recipe: Recipe) -> None:
        self._rows, self._batch_tokens = _rows(documents, vocabulary, recipe.window), recipe.batch_tokens

    @cached_property
    def _batches(self) -> list[Batch]:
        rows = list(self._rows)
        ends = np.cumsum([row.size for row in rows])
        starts = np.flatnonzero(np.diff(ends // self._batch_tokens, prepend=-1)).tolist()
        return [_batch(rows[first:last]) for first, last in pairwise([*starts, len(rows)])]

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, number: int) -> Batch:
        return self._batches[number]


class DrawnExamples:
    """About `links` mentions, too many to hold. Each batch is made when it is asked for, from its number alone."""

    def __init__(self, draw: Callable[[int], list[Document]], vocabulary: Vocabulary, recipe: Recipe) -> None:
        self.draw, self.vocabulary, self.recipe = draw, vocabulary, recipe

    @cached_property
    def _sizes(self) -> tuple[int, int]:
        """How many batches there are, and how many draws make one."""
        rows, recipe = self._drawn(range(_TRIAL_DRAWS)), self.recipe
        tokens, mentions = sum(row.size for row in rows), sum(len(row.names) for row in rows)
        draws = max(round((recipe.link_batch_tokens or recipe.batch_tokens) * _TRIAL_DRAWS / tokens), 1)
        return max(round(recipe.links * _TRIAL_DRAWS / (mentions * draws)), 1), draws

    def __len__(self) -> int:
        return self._sizes[0]

    def __getitem__(self, number: int) -> Batch:
        draws = self._sizes[1]
        return _batch(self._drawn(range(number * draws, (number + 1) * draws)))

    def _drawn(self, numbers: range) -> list[_Row]:
        documents = (document for number in numbers for document in self.draw(number))
        return list(_rows(documents, self.vocabulary, self.recipe.window))


def _batch(rows: Iterable[_Row]) -> Batch:
    rows = sorted(rows, key=lambda row: len(row.window.tokens))
    return Batch([row.window for row in rows], [name for row in rows for name in row.names])


def _rows(documents: Iterable[Document], vocabulary: Vocabulary, size: int) -> Iterator[_Row]:
    for document in documents:
        titles = vocabulary.encode_names(str(mention.title) for mention in document.mentions)
        for window in cut_windows(document, vocabulary, size):
            names = [[*titles[query.mention], vocabulary.eos][:_MAX_NAME] for query in window.queries]
            decoded = sum(len(query.prompt) + len(name) for query, name in zip(window.queries, names))
            yield _Row(window, names, len(window.tokens) + decoded)
