"""The two baselines that only look names up."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from genel.baselines.baseline import Baseline, Question
from genel.candidates.lookup import OWNS
from genel.kb.index import Kind

_NAMESAKES = 60
_TRAINED, _TITLED, _LINKED, _NAMED = 30.0, 20.0, 20.0, 10.0  # logits, which keep the steps of a cascade apart
_TWO_STEPS = 0.1  # what a linked entity two statements away is worth, beside one that is next door
_NEIGHBOURS = 2000


def namesakes(question: Question, count: int = _NAMESAKES) -> list[int]:
    """The mention's own list; or what the name has meant, and the best-known entities with it or one like it."""
    if question.limit is not None:
        return question.limit
    reading = question.reading
    named = islice(reading.named or reading.inflected or reading.partly, count)
    return list(dict.fromkeys([*reading.trained, *reading.usual, *named]))


class Prior(Baseline):
    """The entity that the name meant most often in training, or else in the anchors, or else the most popular."""

    def score(self, questions: Sequence[Question]) -> Iterator[dict[int, float]]:
        return ({entity: self._logit(question, entity) for entity in namesakes(question)} for question in questions)

    def _logit(self, question: Question, entity: int) -> float:
        prominence, count = self.kb.prominence.item(entity), question.reading.trained.get(entity)
        if count:
            return _TRAINED + math.log(count) + prominence / 1000
        if linked := question.reading.linked.get(entity):
            return _LINKED + math.log(linked[0]) + prominence / 1000
        return 1 + prominence + 3 * bool(question.reading.named.get(entity, 0) & OWNS) - 4 * self.kb.is_list(entity)


class Graph(Baseline):
    """Training mentions, then a unique title, then a unique alias; the rest by distance to what those have linked."""

    def score(self, questions: Sequence[Question]) -> Iterator[dict[int, float]]:
        for _, group in groupby(questions, lambda question: id(question.document)):
            own = list(group)
            settled = list(map(self._settle, own))
            linked = {max(logits, key=logits.__getitem__) for logits in settled if logits}
            around = Counter(other for entity in linked for other in self._neighbours(entity))
            for question, logits in zip(own, settled):
                yield logits or {entity: self._closeness(entity, linked, around) for entity in namesakes(question)}

    def _settle(self, question: Question) -> dict[int, float]:
        reading, allowed = question.reading, set(namesakes(question))
        if trained := {e: _TRAINED + math.log(count) for e, count in reading.trained.items() if e in allowed}:
            return trained
        for logit, kinds in ((_TITLED, OWNS), (_NAMED, int(Kind.LABEL | Kind.ALIAS))):
            named = [e for e, kind in reading.named.items() if kind & kinds and e in allowed and not self.kb.is_list(e)]
            if len(named) == 1:
                return {named[0]: logit}
        return {}

    def _closeness(self, entity: int, linked: set[int], around: Counter[int]) -> float:
        two_steps = sum(around[other] > 0 for other in self._neighbours(entity))
        nearness = 3 * (entity in linked) + around[entity] + _TWO_STEPS * two_steps
        return 1 + 2 * math.log1p(nearness) + self.kb.prominence.item(entity) / 4 - self.kb.is_list(entity)

    def _neighbours(self, entity: int) -> list[int]:
        return self.kb.neighbours(entity)[:_NEIGHBOURS].tolist()
