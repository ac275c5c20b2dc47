"""The competition's precision, recall and F1."""

from collections.abc import Sequence
from dataclasses import dataclass

from genel.evaluation.answers import Pair
from genel.evaluation.rates import Rates
from genel.kb.index import KnowledgeBase
from genel.kb.titles import spellings


@dataclass(frozen=True)
class Scores(Rates):
    gold_outside_kb: int


def meaning(title: str | None, kb: KnowledgeBase) -> int | str | None:
    """The entity, through the redirects. A title outside the KB matches its own spelling."""
    if title is None:
        return None
    entity = kb.entity(title)
    return spellings(title)[-1] if entity is None else entity


def score(pairs: Sequence[Pair], kb: KnowledgeBase) -> Scores:
    golds = [meaning(pair.gold, kb) for pair in pairs]
    answers = [meaning(pair.predicted, kb) for pair in pairs]
    correct = sum(answer is not None and answer == gold for answer, gold in zip(answers, golds))
    rates = Rates.of(len(pairs) - golds.count(None), len(pairs) - answers.count(None), correct)
    return Scores(**vars(rates), gold_outside_kb=sum(isinstance(gold, str) for gold in golds))
