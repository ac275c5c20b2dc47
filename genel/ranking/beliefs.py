"""What a document's mentions are believed to be, from the generator's first opinion of each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

from genel.candidates.readings import Reading
from genel.candidates.sets import CandidateSet
from genel.kb.index import KnowledgeBase
from genel.kb.words import words_of

_CONFIDENT = 0.5
_DOUBT = 0.02  # the weight of "none of them", unless a list of candidates rules that out


class Beliefs:
    def __init__(self, candidate_sets: Sequence[CandidateSet], kb: KnowledgeBase) -> None:
        self.about: dict[str, dict[int, float]] = {}  # by surface, the mean over its mentions
        repeats = Counter(each.surface for each in candidate_sets)
        for each in candidate_sets:
            candidates = max(each.by_reading, key=lambda found: sum(c.probability for c in found.values()))
            total = sum(c.probability for c in candidates.values()) + (1e-9 if each.limited else _DOUBT)
            beliefs = self.about.setdefault(each.surface, {})
            for entity, candidate in candidates.items():
                beliefs[entity] = beliefs.get(entity, 0) + candidate.probability / total / repeats[each.surface]
        self._votes: dict[int, dict[str, float]] = {}  # by entity, then by surface
        self._extras: Counter[str] = Counter()  # words that confident titles add to their mentions
        self._own_extras: dict[str, set[str]] = {}
        self.confident: dict[str, int] = {}
        for surface, beliefs in self.about.items():
            for entity, belief in beliefs.items():
                if belief > 0.01 and len(votes := self._votes.setdefault(entity, {})) < 20:
                    votes[surface] = belief
                if belief > _CONFIDENT:
                    self.confident[surface] = entity
                    self._own_extras[surface] = set(words_of(kb.title(entity))) - set(words_of(surface))
                    self._extras.update(self._own_extras[surface])
        self.linked = set(self.confident.values())

    def about_longer(self, surface: str, reading: Reading) -> Mapping[int, float]:
        """For a name that is no mention, the generator has no opinion, and its best-known entity stands in."""
        return self.about.get(surface) or dict.fromkeys(islice(reading.named, 1), _CONFIDENT)

    def vote(self, entity: int, surface: str) -> float:
        """The strongest belief in the entity among mentions in other words."""
        votes = self._votes.get(entity)
        return max((belief for other, belief in votes.items() if other != surface), default=0.0) if votes else 0.0

    def echo(self, extras: Sequence[str], surface: str) -> float:
        """The share of these words of a title, such as `national football team`, that other mentions' titles add."""
        own = self._own_extras.get(surface, ())
        return sum(self._extras[word] > (word in own) for word in extras) / len(extras) if extras else 0.0
