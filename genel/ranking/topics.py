"""What an entity is about: the words of its title and description, weighted by their rarity among titles."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from genel.kb.index import KnowledgeBase
from genel.kb.words import key_words

Topic = dict[str, float]  # by root
_ROOT = 6  # letters, so that `cricket` meets `cricketer`
_DESCRIBED = 200  # characters
_RAREST = 10.0  # a small KB has no rarer words, and a large one's are mostly accidents


class Topics:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.rarity = lru_cache(50_000)(self._rarity)

    def of(self, title: str, description: str, without: Iterable[str]) -> Topic:
        """Less the words `without`, which are the mention's."""
        words = key_words(title) + (key_words(description[:_DESCRIBED]) if description else ())
        topic = {word[:_ROOT]: self.rarity(word) for word in words}
        for word in without:
            topic.pop(word[:_ROOT], None)
        return topic

    def _rarity(self, word: str) -> float:
        words = self.kb.words
        number = words.numbers.get(word) if words else None
        return min(words.rarity.item(number), _RAREST) if words and number is not None else _RAREST


def count_roots(counts: Mapping[str, int]) -> Counter[str]:
    roots: Counter[str] = Counter()
    for word, count in counts.items():
        roots[word[:_ROOT]] += count
    return roots


def agreement(topic: Topic, counts: Mapping[str, int]) -> float:
    """How much of the topic is among the counted roots."""
    if not (shared := topic.keys() & counts.keys()):
        return 0.0
    total = math.fsum([topic[root] * math.log1p(counts[root]) for root in shared])
    return math.log1p(total / math.hypot(_RAREST, *topic.values()))
