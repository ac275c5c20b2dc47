"""Turns documents into a `datasets.Dataset` of windows, and deals its rows into batches."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from datasets import Dataset

from genel.documents import Document
from genel.kb.vocabulary import Vocabulary
from genel.model.windows import Query, Window, cut_windows
from genel.training.recipe import Recipe

_MAX_NAME = 64  # tokens of a title that are learned


class Batch(NamedTuple):
    windows: list[Window]
    names: list[list[int]]  # the title of each query, with `</s>`


class Examples:
    """Batches of about `batch_tokens` tokens, the encoder's and the decoder's together, in the documents' order."""

    def __init__(self, documents: Iterable[Document], vocabulary: Vocabulary, recipe: Recipe) -> None:
        self._rows = (row for document in documents for row in _rows(document, vocabulary, recipe.window))
        self._batch_tokens = recipe.batch_tokens

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.from_list(list(self._rows))

    @cached_property
    def starts(self) -> list[int]:
        ends = np.cumsum(self.dataset.with_format("numpy")["size"][:])
        return [*np.flatnonzero(np.diff(ends // self._batch_tokens, prepend=-1)).tolist(), len(ends)]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, number: int) -> Batch:
        columns = self.dataset[self.starts[number] : self.starts[number + 1]]
        rows = sorted((dict(zip(columns, row)) for row in zip(*columns.values())), key=lambda row: len(row["tokens"]))
        windows = [
            Window(np.array(row["tokens"]), np.array(row["marks"]), [Query(**query) for query in row["queries"]])
            for row in rows
        ]
        return Batch(windows, [name for row in rows for name in row["names"]])


def _rows(document: Document, vocabulary: Vocabulary, size: int) -> Iterator[dict[str, Any]]:
    titles = vocabulary.encode_names(str(mention.title) for mention in document.mentions)
    for window in cut_windows(document, vocabulary, size):
        names = [[*titles[query.mention], vocabulary.eos][:_MAX_NAME] for query in window.queries]
        yield {
            "tokens": window.tokens.astype(np.int32),
            "marks": window.marks.astype(np.int8),
            "queries": [
                {"mention": q.mention, "start": q.start, "end": q.end, "prompt": q.prompt} for q in window.queries
            ],
            "names": names,
            "size": len(window.tokens)
            + sum(len(query.prompt) + len(name) for query, name in zip(window.queries, names)),
        }
