"""What every baseline does around its own scoring."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import Any, Self

from genel.candidates.lookup import Lexicon
from genel.candidates.readings import Reading
from genel.candidates.sets import Candidate, CandidateSet, empty_sets
from genel.documents import Document, Mention
from genel.kb.index import KnowledgeBase
from genel.runtime.batches import BATCH_TOKENS

KEPT = 16  # candidates


@dataclass(frozen=True, slots=True)
class Question:
    document: Document
    mention: Mention
    reading: Reading
    limit: list[int] | None  # the entities of the mention's own list


class Baseline:
    chunk_tokens = BATCH_TOKENS["cpu"]

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon

    @property
    def kb(self) -> KnowledgeBase:
        return self.lexicon.kb

    def over(self, lexicon: Lexicon) -> Self:
        """The same baseline, with other labels or another view of the KB."""
        other = copy.copy(self)
        other.lexicon = lexicon
        return other

    def score(self, questions: Sequence[Question]) -> Iterable[Mapping[int, float]]:
        """For each question, a logit for each entity. That of "none of them" is 0."""
        raise NotImplementedError

    def facts(self, documents: Sequence[Document]) -> dict[str, Any]:
        """What a report on these gold documents should say of the baseline."""
        return {}

    def find_candidates(self, chunk: Sequence[Document]) -> list[list[CandidateSet]]:
        candidate_sets = [empty_sets(document, self.lexicon) for document in chunk]
        asked = [
            (candidate_set, Question(document, mention, reading, self._limit(mention)))
            for document, own in zip(chunk, candidate_sets)
            for mention, candidate_set in zip(document.mentions, own)
            for reading in candidate_set.lookup.readings
        ]
        for (candidate_set, _), logits in zip(asked, self.score([question for _, question in asked]) if asked else ()):
            best = self.best(logits, KEPT)
            peak = max([0.0, *best.values()])
            total = peak + math.log(sum(math.exp(logit - peak) for logit in (0.0, *best.values())))
            scores = {entity: max(logit - total, -600) for entity, logit in best.items()}
            candidate_set.by_reading.append(
                {entity: Candidate(math.exp(score), score) for entity, score in scores.items()}
            )
        return candidate_sets

    def best(self, logits: Mapping[int, float], count: int) -> dict[int, float]:
        """Of equals, the better known."""
        visible = (entity for entity in logits if entity not in self.kb.hidden)
        return {entity: logits[entity] for entity in nlargest(count, visible, key=lambda e: (logits[e], -e))}

    def _limit(self, mention: Mention) -> list[int] | None:
        if mention.candidates is None:
            return None
        return sorted({entity for entity in map(self.kb.entity, mention.candidates) if entity is not None})
