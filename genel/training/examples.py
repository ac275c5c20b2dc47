"""Turns documents into a `datasets.Dataset` of windows, and deals its rows into batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import numpy as np
from datasets import Dataset

from genel.documents import Document
from genel.kb.index import KnowledgeBase
from genel.kb.vocabulary import Vocabulary
from genel.model.windows import Query, Window, cut_windows
from genel.training.gold import Gold
from genel.training.kb_examples import ExampleMaker, Sort
from genel.training.noise import add_noise, sentences_of, thin_out
from genel.training.recipe import Recipe
from genel.training.swaps import Swapper

_MAX_NAME = 64  # tokens of a title that are learned
_REVIEW: dict[Sort, float] = {"plain": 0.35, "contested": 0.25, "partial": 0.22, "phrases": 0.18}
_FAMILIES: dict[Sort, float] = {"families": 0.5, "articles": 0.25, "rivalled": 0.17, "nicknames": 0.08}
_SHORTEST_SENTENCE = 50  # characters; a row of a table says too little to learn from


class Lessons:
    """Mixes the corpus, varied anew in each epoch, with examples from the KB."""

    def __init__(self, recipe: Recipe, kb: KnowledgeBase, vocabulary: Vocabulary, corpus: Sequence[Document]) -> None:
        self.recipe, self.corpus = recipe, corpus
        self.swapper = Swapper(kb, corpus) if recipe.swap_rate else None
        wanted = recipe.kb_examples or recipe.contested_examples or recipe.review_examples or recipe.family_examples
        self.maker = ExampleMaker(kb, vocabulary, corpus) if wanted or recipe.stub_examples else None

    def varied(self, document: Document, swap_rate: float, random: Random) -> Document:
        if self.swapper and swap_rate:
            document = self.swapper.swap(document, swap_rate, random)
        return add_noise(document, self.recipe.noise_rate, random)

    def from_kb(self, mentions: int, random: Random) -> list[Document]:
        """Of every sort, as in the review."""
        return [each for sort, share in _REVIEW.items() for each in self.of_sort(int(share * mentions), random, sort)]

    def of_sort(self, mentions: int, random: Random, sort: Sort) -> list[Document]:
        made = self.maker.make(mentions, random, sort) if self.maker and mentions else ()
        return [add_noise(document, self.recipe.noise_rate, random) for document in made]

    def main(self, gold: Gold) -> Iterator[Document]:
        return self._epochs(gold.training, self.recipe.epochs, {"plain": self.recipe.kb_examples}, self._random(0))

    def review(self, gold: Gold, preview: int = 0) -> Iterator[Document]:
        """The same documents, with harder examples from the KB. Each preview, counted from 1, has its own."""
        return self._epochs(gold.training, self.recipe.review_epochs, self._reviewed(), self._random(3 + preview))

    def closing(self, gold: Gold) -> Iterator[Document]:
        """The held-out documents, with some of the rest and of the KB so that those are not forgotten."""
        recipe, random = self.recipe, self._random(1)
        replayed = random.sample(gold.training, min(len(gold.training), len(gold.held_out) // 2))
        mentions = {sort: share * recipe.review_examples / 10 for sort, share in _REVIEW.items()}
        mentions["plain"] += recipe.kb_examples * recipe.held_out * recipe.closing_epochs / recipe.epochs / 4
        mentions["contested"] += recipe.contested_examples
        mentions |= {sort: share * recipe.family_examples / 5 for sort, share in _FAMILIES.items()}
        return self._epochs(gold.held_out + replayed, recipe.closing_epochs, mentions, random)

    def stubs(self, gold: Gold) -> Iterator[Document]:
        """With the whole corpus and a review's examples, so that a name is not always taken as cut short."""
        recipe, mentions = self.recipe, self._reviewed()
        mentions["rivalled"] *= 2
        mentions["stubs"] = recipe.stub_examples
        return self._epochs(gold.training + gold.held_out, recipe.stub_epochs, mentions, self._random(100))

    def _reviewed(self) -> dict[Sort, float]:
        mentions = {sort: share * self.recipe.review_examples for sort, share in _REVIEW.items()}
        return mentions | {sort: share * self.recipe.family_examples for sort, share in _FAMILIES.items()}

    def _cut_up(self, document: Document, random: Random) -> list[Document]:
        if random.random() >= self.recipe.sentence_rate:
            return [document]
        return [each for each in sentences_of(document) if len(each.text) > _SHORTEST_SENTENCE] or [document]

    def _random(self, stage: int) -> Random:
        return Random(self.recipe.seed + stage)

    def _epochs(
        self, corpus: Sequence[Document], epochs: int, mentions: Mapping[Sort, float], random: Random
    ) -> Iterator[Document]:
        """`mentions` counts those of each sort from the KB, over all the epochs."""
        for epoch in range(epochs):
            # The last epoch keeps more of the corpus's own entities, which are worth knowing too.
            swap_rate = self.recipe.swap_rate * (0.3 if epoch == epochs - 1 else 1)
            documents = [self.varied(document, swap_rate, random) for document in corpus]
            if self.recipe.noise_rate:  # users mark fewer mentions than a corpus does
                documents = [thin_out(d, 0.3, random) if random.random() < 0.08 else d for d in documents]
            if self.recipe.sentence_rate:
                documents = [part for document in documents for part in self._cut_up(document, random)]
            for sort, count in mentions.items():
                documents += self.of_sort(int(count) // epochs, random, sort)
            random.shuffle(documents)
            yield from documents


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
