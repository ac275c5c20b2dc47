"""Turns the network's opinion of each word into mentions."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import torch

from genel.documents import Document, Link, Mention
from genel.kb.vocabulary import Vocabulary
from genel.runtime.batches import BATCH_TOKENS, batched
from genel.tagging.crf import Crf
from genel.tagging.gazetteers import Gazetteers
from genel.tagging.network import TaggingNetwork
from genel.tagging.words import Word, cut_passages, split_words

CONCEPT = "concept"  # the type of a span that is no name
_LEAST = 0.02  # the probability of one type of a span, below which it adds nothing to the others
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
        chains = list(zip(self.network.chains(concepts), (self.types, [CONCEPT])))
        return [
            [span for (crf, tags), types in chains for span in _spans(document, words, crf, emissions[:, tags], types)]
            for document, words, emissions in zip(documents, texts, self._emissions(texts, concepts))
        ]

    @torch.inference_mode()
    def _emissions(self, texts: Sequence[Sequence[Word]], concepts: bool) -> list[np.ndarray]:
        features = list(map(self.gazetteers.features, texts))
        emissions = [np.empty((len(words), self.network.task["emit"].out_features), np.float32) for words in texts]
        jobs = [
            (n, each) for n, words in enumerate(texts) for each in cut_passages(words, self.vocabulary, self.window)
        ]
        jobs.sort(key=lambda job: len(job[1].window.tokens))
        for batch in batched(jobs, lambda job: len(job[1].window.tokens), BATCH_TOKENS[self.network.body.device.type]):
            rows = np.concatenate([features[number][passage.words] for number, passage in batch])
            scores = self.network.read([passage for _, passage in batch], rows, concepts)[0].cpu()
            for (number, passage), own in zip(batch, scores.split([len(passage.places) for _, passage in batch])):
                emissions[number][passage.words] = own.numpy()
        return emissions


def disjoint[S: (Mention, Link)](spans: Iterable[S], merit: Callable[[S], float]) -> list[S]:
    """In order. Of two that overlap, the one with more merit stays."""
    ranked = sorted(spans, key=merit, reverse=True)
    taken, kept = np.zeros(max((span.end for span in ranked), default=0), bool), []
    for span in ranked:
        if not taken[span.start : span.end].any():
            taken[span.start : span.end] = True
            kept.append(span)
    return sorted(kept, key=attrgetter("start"))


def _spans(
    document: Document, words: Sequence[Word], crf: Crf, emissions: np.ndarray, types: Sequence[str]
) -> Iterator[Mention]:
    chances: dict[tuple[int, int], Counter[str]] = {}  # by characters, then by type
    for (first, last, kind), chance in crf.likely_spans(emissions, _LEAST) if words else ():
        chances.setdefault(_characters(document, words[first], words[last - 1]), Counter())[types[kind]] += chance
    for (start, end), kinds in chances.items():
        yield Mention(start, end, type=max(kinds, key=kinds.__getitem__), score=min(kinds.total(), 1))


def _characters(document: Document, first: Word, last: Word) -> tuple[int, int]:
    start, end, text = first.start, last.end, document.text
    if document.tokenized:
        start -= len(_UNBROKEN.findall(text[max(start - 200, 0) : start][::-1])[0])
        end += len(_UNBROKEN.findall(text[end : end + 200])[0])
    return start, end
