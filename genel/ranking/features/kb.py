"""What the KB says of each candidate, whatever the context."""

import math

import numpy as np

from genel.candidates.lookup import NOT_ALIAS
from genel.candidates.readings import Reading
from genel.kb.index import Kind, Page
from genel.ranking.features.pairs import Columns, Pairs

_LARGE = 6_000_000  # entities


def aliases(pairs: Pairs) -> Columns:
    kind = np.array([pair.reading.named.get(pair.entity, 0) for pair in pairs], np.intp)
    return {"redirect": kind & Kind.REDIRECT > 0, "alias": kind & Kind.ALIAS > 0}


def pages(pairs: Pairs) -> Columns:
    page = pairs.kb.page[pairs.entity]
    return {
        "disambiguation": page & Page.DISAMBIGUATION > 0,
        "primary": page & Page.PRIMARY > 0,
        "siblings": np.log1p(pairs.kb.siblings[pairs.entity], dtype=np.float64),
    }


def popularity(pairs: Pairs) -> Columns:
    def of_best_known_namesake(reading: Reading) -> float:
        namesakes = (entity for entity, kind in reading.named.items() if kind & NOT_ALIAS)
        return next(map(pairs.kb.prominence.item, namesakes), np.nan)

    prominence = pairs.kb.prominence[pairs.entity].astype(np.float64)
    return {
        "overshadowed": pairs.kb.page[pairs.entity] & Page.OVERSHADOWED > 0,
        "prominence": np.minimum(prominence, 10),
        "outshone": np.nan_to_num(pairs.of_reading(of_best_known_namesake) - prominence).clip(-6, 6),
    }


def size(pairs: Pairs) -> Columns:
    """A small KB was chosen for its texts, so a name that it has is likelier to mean its entity."""
    entities = min(max(len(pairs.kb) - len(pairs.kb.hidden), 1), _LARGE)
    return {"small_kb": np.full(len(pairs), 1 - math.log(entities, _LARGE))}


GROUPS = (aliases, pages, popularity, size)
