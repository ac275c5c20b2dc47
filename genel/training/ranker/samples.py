"""What a system makes of labelled mentions: the ranker is fitted on these, and scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from genel.candidates.lookup import Lexicon
from genel.candidates.sets import CandidateSet, CandidateSource
from genel.documents import Document
from genel.ranking.features import Features
from genel.ranking.features.pairs import Pairs
from genel.ranking.ranker import Ranker
from genel.ranking.similarity import Similarity
from genel.runtime.batches import chunked
from genel.runtime.threads import map_in_threads

ABSENT = -1  # in place of a gold entity that the KB lacks


@dataclass(frozen=True)
class Samples:
    features: Features
    gold: np.ndarray  # [mentions]
    beam_scores: list[dict[int, float]]

    @classmethod
    def of(
        cls,
        documents: Sequence[Document],
        candidate_sets: Sequence[Sequence[CandidateSet]],
        lexicon: Lexicon,
        similarity: Similarity | None,
        wanted: Sequence[str] = (),
    ) -> Self:
        golds = (lexicon.kb.entity(str(mention.title)) for document in documents for mention in document.mentions)
        return cls(
            Features.of(Pairs(documents, candidate_sets, lexicon, similarity), wanted),
            np.array([ABSENT if gold is None else gold for gold in golds], np.intp),
            [each.beam_scores() for sets in candidate_sets for each in sets],
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        features, gold = Features.join([part.features for part in parts]), np.concatenate([part.gold for part in parts])
        return cls(features, gold, [scores for part in parts for scores in part.beam_scores])

    def candidates(self) -> list[list[int]]:
        return [each.tolist() for each in np.split(self.features.entity, self.features.sizes.cumsum()[:-1])]

    def answers(self, ranker: Ranker | None) -> tuple[np.ndarray, np.ndarray]:
        """The score of each mention's best candidate, and whether it is right."""
        scores = ranker.score(self.features) if ranker else self.beam_scores
        best = [max(each.items(), key=lambda pair: pair[1], default=(None, 0.0)) for each in scores]
        right = [entity == gold for (entity, _), gold in zip(best, self.gold.tolist())]
        return np.array([score for _, score in best]), np.array(right)


def run_on(
    source: CandidateSource, documents: Sequence[Document], similarity: Similarity | None, wanted: Sequence[str] = ()
) -> Samples:
    """`wanted` names the features of a ranker that is to score them."""

    def of_chunk(chunk: list[Document]) -> Samples:
        return Samples.of(chunk, source.find_candidates(chunk), source.lexicon, similarity, wanted)

    return Samples.join(list(map_in_threads(of_chunk, chunked(documents, source.chunk_tokens))))
