"""How a mention is written, and how it matches each title."""

import math
from itertools import chain

import numpy as np

from genel.candidates.lookup import NOT_ALIAS, OWNS
from genel.candidates.readings import Reading
from genel.kb.words import key_words, words_of
from genel.ranking.features.pairs import Columns, Pair, Pairs, Search, column
from genel.ranking.overlap import Match


def matching(pairs: Pairs) -> Columns:
    def has_own_page(reading: Reading) -> bool:
        owner = next((entity for entity, kind in reading.named.items() if kind & OWNS), None)
        return owner is not None and not pairs.kb.is_list(owner)

    matches = column(chain.from_iterable(pair.overlap.match for pair in pairs)).reshape(-1, len(Match._fields))
    return {
        **dict(zip(Match._fields, matches.T)),
        "inflected": column(pair.reading.inflected.get(pair.entity, 0) & NOT_ALIAS != 0 for pair in pairs),
        "mention_lower": pairs.of_reading(lambda reading: reading.surface.islower()),
        "mention_upper": pairs.of_reading(lambda reading: reading.surface.isupper()),
        "mention_words": np.log(pairs.of_reading(lambda reading: len(words_of(reading.surface))).clip(1, 5)),
        "ambiguity": np.log1p(pairs.of_reading(lambda reading: len(reading.named))),
        "owned": pairs.of_reading(has_own_page),
    }


def spelling(pairs: Pairs) -> Columns:
    """Whether the word that a correction replaces is a word in its own right, as `Walsh` is beside `Welsh`."""

    def replaced(search: Search) -> list[str]:
        written, *corrected = (key_words(reading.surface) for reading in search.candidates.lookup.readings)
        return [word for word in written if word.isalpha() and word not in corrected[0]] if corrected else []

    def is_known(search: Search) -> bool:
        return any(word in pairs.similarity.words for word in replaced(search)) if pairs.similarity else False

    def log_titles(search: Search) -> float:
        words = pairs.kb.words
        rarities = [words.rarity.item(n) for n in words.numbers_of(replaced(search)).values()] if words else []
        return math.log1p(len(pairs.kb) / math.exp(min(rarities, default=math.inf)))

    def is_second(pair: Pair) -> bool:
        """The generator may find the corrected name's entity from the written one too."""
        written, *corrected = pair.search.candidates.lookup.readings
        return bool(corrected) and pair.entity in corrected[0].named and pair.entity not in written.named

    second = np.maximum(pairs.corrected, column(map(is_second, pairs)))
    reworded = second * pairs.of_search(lambda search: search.candidates.lookup.reworded)
    return {
        "word_swapped": reworded * pairs.of_search(lambda search: bool(replaced(search))),
        "typo_is_word": (second - reworded) * pairs.of_search(is_known),
        "typo_titles": (second - reworded) * pairs.of_search(log_titles),
    }


GROUPS = (matching, spelling)
