"""Intervals, tests and calibration. Documents are resampled, since the mentions of one tend to go together."""

from collections.abc import Callable

import numpy as np

RESAMPLES = 2000
LEVEL = 0.05  # the p-value below which a difference is significant
_BINS = 10


def interval(counts: np.ndarray, figure: Callable[[np.ndarray], float]) -> list[float]:
    """The 95% bootstrap interval of a figure of the column sums of `counts`, which is [documents, columns]."""
    random, documents = np.random.default_rng(0), len(counts)
    weights = (np.bincount(random.integers(documents, size=documents), minlength=documents) for _ in range(RESAMPLES))
    return np.percentile([figure(weight @ counts) for weight in weights], [2.5, 97.5]).tolist()


def paired_test(gains: np.ndarray, sizes: np.ndarray) -> tuple[list[float], float]:
    """A 95% interval for the difference in accuracy, and a p-value, from each document's gain and its mentions.

    p is how often swapping the two systems on random documents gives a difference as large, either way. It does so
    where 0 lies between the difference on the swapped documents and that on the rest. The interval holds every value
    that this test would not reject in place of 0, so the two always agree.
    """
    random, counts = np.random.default_rng(0), np.stack([gains, sizes], 1)
    swapped = np.array([random.integers(2, size=len(counts)) @ counts for _ in range(RESAMPLES)])
    halves = np.stack([swapped, counts.sum(0) - swapped], 1)  # [resamples, 2, gain and size]
    ends = np.sort(halves[..., 0] / np.maximum(halves[..., 1], 1))
    ends[(halves[..., 1] == 0).any(1)] = -1, 1  # swapping all or none tells nothing
    low, high = ends.T
    bounds = np.quantile(low, LEVEL, method="lower"), np.quantile(high, 1 - LEVEL, method="higher")
    return list(map(float, bounds)), float((1 + ((low <= 0) & (high >= 0)).sum()) / (1 + RESAMPLES))


def reliability(scores: np.ndarray, right: np.ndarray) -> list[dict[str, float]]:
    """The mean score and the accuracy in each of ten bins of equal width that has any mention."""
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [{"score": scores[own].mean(), "accuracy": right[own].mean(), "mentions": int(own.sum())} for own in members]


def calibration_error(scores: np.ndarray, right: np.ndarray) -> float:
    """The expected gap between score and accuracy."""
    gaps = (abs(each["score"] - each["accuracy"]) * each["mentions"] for each in reliability(scores, right))
    return float(sum(gaps) / len(scores))


def precision_recall(scores: np.ndarray, right: np.ndarray, points: int = 60) -> list[dict[str, float]]:
    """As the threshold falls. A score of minus infinity stands for no answer."""
    given = scores[np.isfinite(scores)]
    thresholds = np.unique(np.quantile(given, np.linspace(0, 1, points) ** 2, method="lower")) if len(given) else given
    answered = ((float(threshold), right[scores >= threshold]) for threshold in thresholds[::-1])
    return [{"threshold": cut, "precision": own.mean(), "recall": own.sum() / len(right)} for cut, own in answered]
