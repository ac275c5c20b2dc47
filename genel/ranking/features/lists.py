"""What a list of candidates that came with a mention says of each of its entities."""

import numpy as np

from genel.ranking.features.pairs import Columns, Pair, Pairs


def lists(pairs: Pairs) -> Columns:
    """The more entities a list has that are as far from the mention, the less it says for each."""
    limited = pairs.of_search(lambda search: search.candidates.limited)
    distance = np.array([_distance(pair) if listed else 0 for pair, listed in zip(pairs, limited)], np.intp)
    kin = 3 * pairs.search + distance
    fellows = np.log(np.bincount(kin)[kin]) * limited
    return {
        "list_size": np.log(pairs.sizes[pairs.search]) * limited,
        "fellow_namesakes": fellows * (distance == 0),
        "fellow_extensions": fellows * (distance == 1),
        "fellow_strangers": fellows * (distance == 2),
    }


def _distance(pair: Pair) -> int:
    """0 if the mention names the entity, 1 if the title has all its words, and otherwise 2."""
    if pair.entity in pair.reading.named or pair.entity in pair.reading.inflected:
        return 0
    return 1 if pair.overlap.match.mention_covered == 1 else 2


GROUPS = (lists,)
