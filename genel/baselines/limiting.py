"""Retrieve, then generate."""

from collections.abc import Sequence

from genel.baselines.baseline import Baseline
from genel.documents import Document
from genel.ranking.candidates import Proposal, Proposing


class Limiting:
    """The generator, held to a baseline's candidates."""

    def __init__(self, retriever: Baseline, generator: Proposing) -> None:
        self.retriever, self.generator = retriever, generator
        self.lexicon, self.chunk_tokens = generator.lexicon, generator.chunk_tokens

    def propose(self, chunk: Sequence[Document]) -> list[list[Proposal]]:
        limited = []
        for document, proposals in zip(chunk, self.retriever.propose(chunk)):
            titles = (tuple(self.lexicon.kb.title(e) for each in p.candidates for e in each) for p in proposals)
            limited.append(document.limited_to(titles))
        return self.generator.propose(limited)
