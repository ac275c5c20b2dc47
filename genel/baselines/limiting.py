"""Retrieve, then generate."""

from collections.abc import Sequence

from genel.baselines.baseline import Baseline
from genel.candidates.sets import CandidateSet, CandidateSource
from genel.documents import Document


class Limiting:
    """The generator, held to a baseline's candidates."""

    def __init__(self, retriever: Baseline, generator: CandidateSource) -> None:
        self.retriever, self.generator = retriever, generator
        self.lexicon, self.chunk_tokens = generator.lexicon, generator.chunk_tokens

    def find_candidates(self, chunk: Sequence[Document]) -> list[list[CandidateSet]]:
        limited = []
        for document, candidate_sets in zip(chunk, self.retriever.find_candidates(chunk)):
            titles = (
                tuple(self.lexicon.kb.reference(e) for each in p.by_reading for e in each) for p in candidate_sets
            )
            limited.append(document.limited_to(titles))
        return self.generator.find_candidates(limited)
