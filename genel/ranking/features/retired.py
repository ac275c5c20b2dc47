"""Features that only the rankers of model formats 1 to 4 read. They add nothing beside the later ones."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import groupby

import numpy as np

from genel.kb.words import key_words
from genel.ranking.beliefs import Beliefs
from genel.ranking.features.pairs import Columns, Pairs, column

type Topic = Mapping[str, float]  # the rarity of each word among titles, by its first letters
_PREFIX = 6  # letters, so that `cricket` meets `cricketer`
_DESCRIBED = 200  # characters
_RAREST = 10.0  # a small KB has no rarer words, and a large one's are mostly accidents


def topics(pairs: Pairs) -> Columns:
    """Whether the words of an entity's title and description come back in the text, and in its other entities."""

    @cache
    def topic_of(entity: int) -> Topic:
        words = key_words(pairs.kb.title(entity)) + key_words(pairs.lexicon.description(entity)[:_DESCRIBED])
        return {word[:_PREFIX]: _rarity(word, pairs) for word in words}

    @cache
    def in_others(beliefs: Beliefs) -> Counter[str]:
        return Counter(prefix for entity in beliefs.linked for prefix in topic_of(entity))

    in_passage: dict[int, Counter[str]] = {}
    rows = []
    for _, group in groupby(pairs, lambda pair: id(pair.search)):
        own = list(group)
        beliefs, counts = own[0].search.beliefs, own[0].search.candidates.composition.counts
        if id(counts) not in in_passage:
            in_passage[id(counts)] = Counter(word[:_PREFIX] for word in counts.elements())
        rivals = [prefix for pair in own if pair.entity in beliefs.linked for prefix in topic_of(pair.entity)]
        (others := in_others(beliefs)).subtract(rivals)
        for pair in own:
            topic = dict(topic_of(pair.entity))
            for word in key_words(pair.reading.surface):
                topic.pop(word[:_PREFIX], None)
            rows.append((_agreement(topic, in_passage[id(counts)]), _agreement(topic, others)))
        others.update(rivals)
    in_text, shared = np.reshape(rows, (-1, 2)).T
    return {"topic_in_text": in_text, "topic_shared": shared, "topic_behind": pairs.behind(in_text + shared)}


def rarity(pairs: Pairs) -> Columns:
    def of_difference(text: str, other: str) -> float:
        return sum([_rarity(word, pairs) for word in key_words(text) if word not in key_words(other)]) / 10

    return {
        "extras_rarity": column(of_difference(pair.title, pair.reading.surface) for pair in pairs).clip(max=4),
        "lacking_rarity": column(of_difference(pair.reading.surface, pair.title) for pair in pairs).clip(max=3),
    }


def statements(pairs: Pairs) -> Columns:
    """How many entities of other mentions share a statement with this one."""

    @cache
    def related(beliefs: Beliefs, entity: int) -> set[int]:
        return beliefs.linked.intersection(pairs.kb.neighbours(entity)[:2000].tolist())

    others = (related(s.beliefs, entity) - {s.beliefs.confident.get(s.surface)} for s, entity, *_ in pairs)
    return {"links": np.log1p(column(map(len, others)))}


def _rarity(word: str, pairs: Pairs) -> float:
    words = pairs.kb.words
    number = words.numbers.get(word) if words else None
    return min(words.rarity.item(number), _RAREST) if words and number is not None else _RAREST


def _agreement(topic: Topic, counts: Mapping[str, int]) -> float:
    if not (shared := topic.keys() & counts.keys()):
        return 0.0
    total = math.fsum([topic[prefix] * math.log1p(counts[prefix]) for prefix in shared])
    return math.log1p(total / math.hypot(_RAREST, *topic.values()))


GROUPS = (topics, rarity, statements)
