"""What the generator made of each candidate."""

import numpy as np

from genel.ranking.features.pairs import Columns, Pairs, column, greatest_of

_FLOOR = -25.0  # for log probabilities


def generator(pairs: Pairs) -> Columns:
    probability = column(pair.candidate.probability for pair in pairs)
    title = np.array([pair.candidate.title_score for pair in pairs], np.float64)  # NaN where it was not followed
    title_score = np.fmax(title, _FLOOR)
    totals = np.zeros((len(pairs.searches), 2))  # for each reading
    for own, search in zip(totals, pairs.searches):
        for reading, candidates in enumerate(search.candidates.by_reading):
            own[reading] = sum(candidate.probability for candidate in candidates.values())
    total, other_total = totals.ravel()[pairs.reading] + 1e-300, totals.ravel()[pairs.reading ^ 1]
    has_other = pairs.of_search(lambda search: len(search.candidates.by_reading) > 1)
    # Titles that differ only in their qualifiers are a family: the model may be sure of the name and not of those.
    numbers: dict[tuple[int, str], int] = {}
    keys = zip(pairs.reading.tolist(), (pair.overlap.base for pair in pairs))
    family = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
    qualified = np.array([pair.overlap.base != pair.title for pair in pairs], bool)
    leader = greatest_of(np.where(qualified, title_score, _FLOOR), family)
    return {
        "probability": np.log1p(-_log(probability)),
        "behind": np.maximum(_log(probability) - _log(total), -12),
        "share": probability / total,
        "title_score": np.log1p(-np.minimum(title_score, 0)),
        "title_behind": np.maximum(title_score - _log(total), -15),
        "unscored": np.log1p(column(pair.candidate.unscored for pair in pairs)),
        "unfollowed": np.isnan(title),
        "family": np.minimum(np.bincount(family, probability)[family], 1),
        "family_behind": np.maximum(title_score - leader, -8) * qualified,
        "corrected": pairs.corrected,
        "other_reading": (_log(other_total) - _log(total)) * has_other,
    }


def _log(probability: np.ndarray) -> np.ndarray:
    return np.log(probability.clip(np.exp(_FLOOR), 1))


GROUPS = (generator,)
