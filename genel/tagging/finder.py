"""Turns the network's opinion of each word into mentions."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor

from genel.documents import Document, Link, Mention
from genel.kb.vocabulary import Vocabulary
from genel.runtime.batches import BATCH_TOKENS
from genel.runtime.device import map_batches
from genel.tagging.gazetteers import Gazetteers
from genel.tagging.network import TaggingNetwork
from genel.tagging.words import Passage, Word, cut_passages, split_words

CONCEPT = "concept"  # the type of a span that is no name
_LEAST = 0.005, 0.0002  # the probabilities, of one type of name and of a concept, below which a span is left out
_SIGILS = ("@", "#")
_UNBROKEN = re.compile(r"\S*")


@dataclass(frozen=True)
class Finder:
    network: TaggingNetwork
    vocabulary: Vocabulary
    window: int
    types: Sequence[str]
    gazetteers: Gazetteers

    def find(self, documents: Sequence[Document], threshold: float) -> list[list[Mention]]:
        """Each document's mentions in order. Of two that overlap, the likelier stays."""
        spans = self.spans(documents, concepts=False)
        return [disjoint((span for span in own if span.score > threshold), attrgetter("score")) for own in spans]

    def spans(self, documents: Sequence[Document], concepts: bool) -> list[list[Mention]]:
        """Every span that may be a mention, with its likeliest type. They overlap."""
        texts = [split_words(document.text) for document in documents]
        return [
            list(self._spans(*each, concepts)) if each[1] else []
            for each in zip(documents, texts, self._emissions(texts, concepts))
        ]

    def _spans(self, document: Document, words: list[Word], emissions: np.ndarray, concepts: bool) -> Iterator[Mention]:
        chances: dict[tuple[int, int], dict[str, float]] = {}  # by characters, then by type
        for (crf, tags), types, least in zip(self.network.chains(concepts), (self.types, [CONCEPT]), _LEAST):
            for (first, end, kind), chance in crf.likely_spans(emissions[:, tags], least):
                while first < end and words[first].text in _SIGILS:
                    first += 1
                if first < end:
                    kinds = chances.setdefault(_characters(document, words[first], words[end - 1]), {})
                    kinds[types[kind]] = kinds.get(types[kind], 0) + chance
        for (start, end), kinds in chances.items():
            yield Mention(start, end, type=max(kinds, key=kinds.__getitem__), score=min(sum(kinds.values()), 1))

    @torch.inference_mode()
    def _emissions(self, texts: Sequence[Sequence[Word]], concepts: bool) -> list[np.ndarray]:
        features = list(map(self.gazetteers.features, texts))
        emissions = [np.empty((len(words), self.network.outputs), np.float32) for words in texts]
        jobs = [
            (n, each) for n, words in enumerate(texts) for each in cut_passages(words, self.vocabulary, self.window)
        ]
        jobs.sort(key=lambda job: len(job[1].window.tokens))

        def read(batch: list[tuple[int, Passage]]) -> Sequence[Tensor]:
            rows = np.concatenate([features[number][passage.words] for number, passage in batch])
            scores = self.network.read([passage for _, passage in batch], rows, concepts)[0].cpu()
            return scores.split([len(passage.places) for _, passage in batch])

        device = self.network.body.device
        parts = map_batches(read, jobs, lambda job: len(job[1].window.tokens), BATCH_TOKENS[device.type], device)
        for (number, passage), own in zip(jobs, parts):
            emissions[number][passage.words] = own.numpy()
        return emissions


def disjoint[S: (Mention, Link)](spans: Iterable[S], priority: Callable[[S], Any]) -> list[S]:
    """In order. Of two that overlap, the one with the higher priority stays."""
    ranked = sorted(spans, key=priority, reverse=True)
    taken, kept = np.zeros(max((span.end for span in ranked), default=0), bool), []
    for span in ranked:
        if not taken[span.start : span.end].any():
            taken[span.start : span.end] = True
            kept.append(span)
    return sorted(kept, key=attrgetter("start"))


def _characters(document: Document, first: Word, last: Word) -> tuple[int, int]:
    start, end, text = first.start, last.end, document.text
    if document.tokenized:
        start -= len(_UNBROKEN.findall(text[max(start - 200, 0) : start][::-1])[0])
        end += len(_UNBROKEN.findall(text[end : end + 200])[0])
    return start, end
