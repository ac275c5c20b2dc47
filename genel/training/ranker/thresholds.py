"""The scores below which the answer is NOT_FOUND."""

import numpy as np

from genel.ranking.ranker import Ranker
from genel.training.ranker.fitting import Results
from genel.training.ranker.samples import ABSENT, Samples

_NEWTON_STEPS = 20


def fit_thresholds(results: Results, ranker: Ranker) -> dict[str, dict[str, float]]:
    """The three thresholds for each of the two scores."""
    clean, incomplete = (Samples.join([own for c, own in results if c.kind == k]) for k in ("clean", "incomplete"))
    thresholds = {}
    for name, scorer in (("beam", None), ("ranker", ranker)):
        scores, right = clean.answers(scorer)
        thresholds[name] = {"linkable": f1_threshold(scores, smoothed(scores, right), len(scores))}
        scores, right = incomplete.answers(scorer)
        likely_right = smoothed(scores, right)
        thresholds[name]["open"] = open_threshold(scores, likely_right, 1 - likely_right)
        thresholds[name]["found"] = f1_threshold(scores, likely_right, max((incomplete.gold != ABSENT).sum(), 1))
    return thresholds


def f1_threshold(scores: np.ndarray, right: np.ndarray, linkable: int) -> float:
    """The one with the best F1, where so many of the mentions have an entity in the KB."""
    order = np.argsort(-scores, kind="stable")
    f1 = 2 * np.cumulative_sum(right[order], include_initial=True) / (np.arange(len(scores) + 1) + linkable)
    return _cut(scores[order], f1)


def open_threshold(scores: np.ndarray, right: np.ndarray, cost: np.ndarray) -> float:
    """The one with the most right answers, less the `cost` of answering each mention."""
    order = np.argsort(-scores, kind="stable")
    return _cut(scores[order], np.cumulative_sum(right[order].astype(float) - cost[order], include_initial=True))


def smoothed(scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The chance of each outcome, as a logistic curve of the score's log odds.

    Many thresholds are nearly as good as the best, and among raw outcomes a few mentions would choose between them.
    """
    clipped = scores.clip(0.01, 0.99)
    inputs, weights = np.column_stack([np.log(clipped / (1 - clipped)), np.ones(len(scores))]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + np.eye(2)
        weights += np.linalg.solve(curvature, inputs.T @ (outcomes - chances) - weights)
    return chances


def _cut(falling: np.ndarray, gain: np.ndarray) -> float:
    """`gain[n]` is that of answering the first n. Equal scores cannot be parted; of equal gains, more answers win."""
    edges = np.concatenate([[np.inf], falling, [-np.inf]])
    gain = np.where(edges[:-1] > edges[1:], gain, -np.inf)
    answered = len(gain) - 1 - int(gain[::-1].argmax())
    return float(np.clip((edges[answered] + edges[answered + 1]) / 2, 0, 1))
