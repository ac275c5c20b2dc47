"""How a mention is written, and how it matches each title."""

import numpy as np

from genel.candidates.lookup import NOT_ALIAS, OWNS, Reading
from genel.kb.words import words_of
from genel.ranking.features.pairs import Columns, Pairs, column
from genel.ranking.overlap import overlap_of


def matching(pairs: Pairs) -> Columns:
    def has_own_page(reading: Reading) -> bool:
        owner = next((entity for entity, kind in reading.named.items() if kind & OWNS), None)
        return owner is not None and not pairs.kb.is_list(owner)

    names = overlap_of("", "").features
    overlaps = column(value for pair in pairs for value in pair.overlap.features.values()).reshape(-1, len(names))
    return {
        **dict(zip(names, overlaps.T)),
        "inflected": column(pair.reading.inflected.get(pair.entity, 0) & NOT_ALIAS != 0 for pair in pairs),
        "mention_lower": pairs.of_reading(lambda reading: reading.surface.islower()),
        "mention_upper": pairs.of_reading(lambda reading: reading.surface.isupper()),
        "mention_words": np.log(pairs.of_reading(lambda reading: len(words_of(reading.surface))).clip(1, 5)),
        "ambiguity": np.log1p(pairs.of_reading(lambda reading: len(reading.named))),
        "owned": pairs.of_reading(has_own_page),
    }


GROUPS = (matching,)
