"""Finds descriptions on a topic, which are the only prose that a KB has."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from random import Random

import numpy as np

from genel.kb.index import KnowledgeBase
from genel.training.phrases import MINOR_WORDS

_DESCRIPTIONS = 400_000  # of the most popular entities
_COMPARED = 60
_WORD = re.compile(r"[^\W\d_]{3,}")


def roots_of(text: str) -> list[str]:
    return [word.removesuffix("s")[:6] for word in _WORD.findall(text.lower()) if word not in MINOR_WORDS]


class Library:
    def __init__(self, kb: KnowledgeBase) -> None:
        described = kb.described()[:_DESCRIPTIONS].tolist()
        self._size, users = len(described), defaultdict(list)
        for entity in described:
            for root in roots_of(kb.description(entity)) if entity not in kb.hidden else ():
                users[root].append(entity)
        self._users = {root: np.array(entities) for root, entities in users.items()}

    def about(self, topic: Mapping[str, float], count: int, random: Random) -> list[int]:
        """Up to `count` entities whose descriptions have many of these weighted roots, the rare ones above all."""
        weights = {r: w * math.log1p(self._size / len(self._users[r])) for r, w in topic.items() if r in self._users}
        if not weights:
            return []
        anchors = random.choices(list(weights), [weight**2 for weight in weights.values()], k=_COMPARED)
        drawn = np.unique([self._users[root][random.randrange(len(self._users[root]))] for root in anchors])
        scores = np.array([random.random() for _ in drawn]) * max(weights.values())
        for root, weight in weights.items():
            users = self._users[root]
            scores += weight * (users[np.searchsorted(users, drawn).clip(max=len(users) - 1)] == drawn)
        return drawn[np.argsort(-scores)[:count]].tolist()
