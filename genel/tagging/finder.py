"""Turns the network's opinion of each word into mentions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from genel.documents import Document, Mention
from genel.kb.vocabulary import Vocabulary
from genel.runtime.batches import BATCH_TOKENS, batched
from genel.tagging.gazetteers import Gazetteers
from genel.tagging.network import TaggingNetwork
from genel.tagging.words import Word, cut_passages, split_words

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
        texts = [split_words(document.text) for document in documents]
        results = []
        for document, words, emissions in zip(documents, texts, self._emissions(texts)):
            spans = self.network.crf.likely_spans(emissions, _LEAST) if words else ()
            chances: dict[tuple[int, int], dict[int, float]] = {}  # by characters, then by type
            for (first, last, kind), chance in spans:
                kinds = chances.setdefault(_characters(document, words[first], words[last - 1]), {})
                kinds[kind] = kinds.get(kind, 0) + chance
            taken, found = np.zeros(len(document.text), bool), []
            for (start, end), kinds in sorted(chances.items(), key=lambda pair: -sum(pair[1].values())):
                if (chance := min(sum(kinds.values()), 1)) > threshold and not taken[start:end].any():
                    taken[start:end] = True
                    found.append(Mention(start, end, type=self.types[max(kinds, key=kinds.__getitem__)], score=chance))
            results.append(sorted(found, key=lambda mention: mention.start))
        return results

    @torch.inference_mode()
    def _emissions(self, texts: Sequence[Sequence[Word]]) -> list[np.ndarray]:
        features = list(map(self.gazetteers.features, texts))
        emissions = [np.empty((len(words), 2 * len(self.types) + 1), np.float32) for words in texts]
        jobs = [
            (n, each) for n, words in enumerate(texts) for each in cut_passages(words, self.vocabulary, self.window)
        ]
        jobs.sort(key=lambda job: len(job[1].window.tokens))
        for batch in batched(jobs, lambda job: len(job[1].window.tokens), BATCH_TOKENS[self.network.body.device.type]):
            rows = np.concatenate([features[number][passage.words] for number, passage in batch])
            scores = self.network.read([passage for _, passage in batch], rows)[0].cpu()
            for (number, passage), own in zip(batch, scores.split([len(passage.places) for _, passage in batch])):
                emissions[number][passage.words] = own.numpy()
        return emissions


def _characters(document: Document, first: Word, last: Word) -> tuple[int, int]:
    start, end, text = first.start, last.end, document.text
    if document.tokenized:
        start -= len(_UNBROKEN.findall(text[max(start - 200, 0) : start][::-1])[0])
        end += len(_UNBROKEN.findall(text[end : end + 200])[0])
    return start, end
