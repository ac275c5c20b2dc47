"""Scores one system's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from genel.comparison.cases import Cases
from genel.comparison.systems import DEPTH, SystemRun
from genel.evaluation import statistics
from genel.evaluation.scores import check_comparable, ranked_meanings
from genel.formats.predictions import Answer
from genel.kb.index import KnowledgeBase

_SHOWN, _CONTEXT, _ALTERNATIVES = 300, 120, 3  # mentions, characters on each side, and titles


@dataclass(frozen=True)
class Marks:
    """Every list is [cases]."""

    run: SystemRun
    answers: list[Answer]
    best: list[int | str | None]  # whatever the threshold
    rank: np.ndarray  # of the gold among the alternatives, from 0; infinity if it is not there
    answered: np.ndarray

    @property
    def right(self) -> np.ndarray:
        return self.rank == 0


def mark(run: SystemRun, cases: Cases, kb: KnowledgeBase) -> Marks:
    answers = [run.answers[place] for place in cases.places]
    ranked = [ranked_meanings(answer, kb)[:DEPTH] for answer in answers]
    rank = np.array([own.index(gold) if gold in own else np.inf for own, gold in zip(ranked, cases.golds)])
    best = [next(iter(own), None) for own in ranked]
    check_comparable(cases.golds, best)
    return Marks(run, answers, best, rank, np.array([answer.title is not None for answer in answers]))


def figures(marks: Marks, reference: Marks, cases: Cases) -> dict[str, Any]:
    def by_document(flags: np.ndarray) -> np.ndarray:
        return np.bincount(cases.document_numbers, flags)

    def share(part: np.ndarray, whole: np.ndarray) -> dict[str, Any]:
        interval = statistics.interval(np.stack([part, whole], 1), lambda sums: sums[0] / max(sums[1], 1))
        return {"value": part.sum() / max(whole.sum(), 1), "interval": interval}

    mentions, answered = np.bincount(cases.document_numbers), by_document(marks.answered)
    right, kept = by_document(marks.right), by_document(marks.right & marks.answered)
    differences = right - by_document(reference.right)
    paired = {"difference": share(differences, mentions), "p": statistics.paired_p_value(differences)}
    return {
        "name": marks.run.name,
        "accuracy": share(right, mentions),
        "precision": share(kept, answered),
        "recall": share(kept, mentions),
        "micro_f1": share(2 * kept, answered + mentions),
        "macro_f1": share(2 * kept / (answered + mentions), np.ones(len(mentions))),
        "recall_at": {str(k): share(by_document(marks.rank < k), mentions) for k in (1, 5, DEPTH)},
        "against_generator": None if marks is reference else paired,
        "slices": {name: marks.right[own].mean() if own.any() else None for name, own in cases.slices.items()},
        **_of_scores(marks),
        "cost": marks.run.cost,
        "settings": marks.run.settings,
    }


def disagreements(systems: Sequence[Marks], cases: Cases, kb: KnowledgeBase) -> dict[str, Any]:
    """The first of each distinct disagreement, spread evenly over the documents if there are too many to show."""
    distinct: dict[tuple[object, ...], int] = {}
    differing = [case for case, bests in enumerate(zip(*(marks.best for marks in systems))) if len(set(bests)) > 1]
    for case in differing:
        surface = cases.documents[case].surface(cases.mentions[case])
        distinct.setdefault((surface, cases.golds[case], *(marks.best[case] for marks in systems)), case)
    firsts, shown = list(distinct.values()), []
    for case in firsts[:: -(-len(firsts) // _SHOWN) or 1]:
        document, mention, gold = cases.documents[case], cases.mentions[case], cases.golds[case]
        answers = {
            marks.run.name: {
                "right": bool(marks.rank[case] == 0),
                "alternatives": [{"title": t, "score": s} for t, s in marks.answers[case].ranked[:_ALTERNATIVES]],
            }
            for marks in systems
        }
        shown.append(
            {
                "document": document.id,
                "before": document.text[max(mention.start - _CONTEXT, 0) : mention.start],
                "mention": document.text[mention.start : mention.end],
                "after": document.text[mention.end : mention.end + _CONTEXT],
                "gold": kb.title(gold) if isinstance(gold, int) else gold,
                "answers": answers,
            }
        )
    return {"mentions": len(differing), "shown": shown}


def _of_scores(marks: Marks) -> dict[str, Any]:
    """An outside system may give no scores, or scores that are no probabilities."""
    tops = [answer.ranked[0][1] if answer.ranked else -np.inf for answer in marks.answers]
    if None in tops:
        return {"precision_recall": [], "reliability": [], "calibration_error": None}
    scores = np.array(tops, float)
    chances = np.where(np.isneginf(scores), 0, scores)
    usable = ((chances >= 0) & (chances <= 1)).all()
    return {
        "precision_recall": statistics.precision_recall(scores, marks.right),
        "reliability": statistics.reliability(chances, marks.right) if usable else [],
        "calibration_error": statistics.calibration_error(chances, marks.right) if usable else None,
    }
