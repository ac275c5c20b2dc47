"""Scores one system's answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from genel.comparison.gold import Gold
from genel.comparison.systems import DEPTH, SystemRun
from genel.evaluation import statistics
from genel.evaluation.scores import Meaning, check_comparable, ranked_meanings
from genel.formats.predictions import Answer
from genel.kb.index import KnowledgeBase


@dataclass(frozen=True)
class ScoredRun:
    """Every list is [gold mentions]."""

    run: SystemRun
    answers: list[Answer]
    best: list[Meaning]  # whatever the threshold
    rank: np.ndarray  # of the gold among the alternatives, from 0; infinity if it is not there
    answered: np.ndarray

    @property
    def right(self) -> np.ndarray:
        return self.rank == 0


def score_run(run: SystemRun, gold: Gold, kb: KnowledgeBase) -> ScoredRun:
    answers = [run.answers[place] for place in gold.places]
    ranked = [ranked_meanings(answer, kb)[:DEPTH] for answer in answers]
    rank = np.array([own.index(entity) if entity in own else np.inf for own, entity in zip(ranked, gold.entities)])
    best = [next(iter(own), None) for own in ranked]
    check_comparable(gold.entities, best)
    return ScoredRun(run, answers, best, rank, np.array([answer.title is not None for answer in answers]))


def measure(system: ScoredRun, reference: ScoredRun, gold: Gold) -> dict[str, Any]:
    def by_document(flags: np.ndarray) -> np.ndarray:
        return np.bincount(gold.document_numbers, flags)

    def share(part: np.ndarray, whole: np.ndarray) -> dict[str, Any]:
        interval = statistics.interval(np.stack([part, whole], 1), lambda sums: sums[0] / max(sums[1], 1))
        return {"value": part.sum() / max(whole.sum(), 1), "interval": interval}

    mentions, answered = np.bincount(gold.document_numbers), by_document(system.answered)
    right, kept = by_document(system.right), by_document(system.right & system.answered)
    return {
        "name": system.run.name,
        "accuracy": share(right, mentions),
        "precision": share(kept, answered),
        "recall": share(kept, mentions),
        "micro_f1": share(2 * kept, answered + mentions),
        "macro_f1": share(2 * kept / (answered + mentions), np.ones(len(mentions))),
        "recall_at": {str(k): share(by_document(system.rank < k), mentions) for k in (1, 5, DEPTH)},
        "against_generator": None if system is reference else difference(system, reference, gold),
        "slices": {name: system.right[own].mean() if own.any() else None for name, own in gold.slices.items()},
        **_of_scores(system),
        "cost": system.run.cost,
        "settings": system.run.settings,
    }


def difference(system: ScoredRun, other: ScoredRun, gold: Gold) -> dict[str, Any]:
    """In accuracy, with a paired test."""
    mentions = np.bincount(gold.document_numbers)
    gains = np.bincount(gold.document_numbers, system.right.astype(int) - other.right)
    interval, p = statistics.paired_test(gains, mentions)
    return {"difference": {"value": gains.sum() / mentions.sum(), "interval": interval}, "p": p}


def _of_scores(system: ScoredRun) -> dict[str, Any]:
    """An outside system may give no scores, or scores that are no probabilities."""
    tops = [answer.ranked[0][1] if answer.ranked else -np.inf for answer in system.answers]
    if None in tops:
        return {"precision_recall": [], "reliability": [], "calibration_error": None}
    scores = np.array(tops, float)
    chances = np.where(np.isneginf(scores), 0, scores)
    usable = ((chances >= 0) & (chances <= 1)).all()
    return {
        "precision_recall": statistics.precision_recall(scores, system.right),
        "reliability": statistics.reliability(chances, system.right) if usable else [],
        "calibration_error": statistics.calibration_error(chances, system.right) if usable else None,
    }
