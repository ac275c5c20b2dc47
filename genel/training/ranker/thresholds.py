"""The scores below which the answer is NOT_FOUND."""

import numpy as np

_NEWTON_STEPS = 20


def linkable_threshold(scores: np.ndarray, right: np.ndarray) -> float:
    """The one with the best F1, where every mention has an entity in the KB."""
    order = np.argsort(-scores, kind="stable")
    f1 = 2 * np.cumulative_sum(right[order], include_initial=True) / (np.arange(len(scores) + 1) + len(scores))
    return _cut(scores[order], f1)


def open_threshold(scores: np.ndarray, right: np.ndarray, absent: np.ndarray) -> float:
    """The one with the most right answers, where `absent` is what NOT_FOUND is worth for each mention."""
    order = np.argsort(-scores, kind="stable")
    return _cut(scores[order], np.cumulative_sum(right[order].astype(float) - absent[order], include_initial=True))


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


def _cut(falling: np.ndarray, merit: np.ndarray) -> float:
    """`merit[n]` is that of answering the first n. Equal scores cannot be parted; of equal merits, more answers win."""
    edges = np.concatenate([[np.inf], falling, [-np.inf]])
    merit = np.where(edges[:-1] > edges[1:], merit, -np.inf)
    answered = len(merit) - 1 - int(merit[::-1].argmax())
    return float(np.clip((edges[answered] + edges[answered + 1]) / 2, 0, 1))
