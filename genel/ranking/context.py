"""What the rest of a document says, given the generator's first opinion of each mention."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

from genel.candidates.lookup import Reading, words_of
from genel.candidates.sets import CandidateSet
from genel.ranking.topics import Topic, Topics, agreement, count_roots

_CONFIDENT = 0.5
_DOUBT = 0.02  # the weight of "none of them", unless a list of candidates rules that out


class Context:
    def __init__(self, candidate_sets: Sequence[CandidateSet], topics: Topics) -> None:
        kb = self.kb = topics.kb
        self.beliefs: dict[str, dict[int, float]] = {}  # by surface, the mean over its mentions
        repeats = Counter(candidate_set.lookup.readings[0].surface for candidate_set in candidate_sets)
        for candidate_set in candidate_sets:
            surface = candidate_set.lookup.readings[0].surface
            candidates = max(candidate_set.candidates, key=lambda each: sum(c.probability for c in each.values()))
            total = sum(c.probability for c in candidates.values()) + (1e-9 if candidate_set.limited else _DOUBT)
            beliefs = self.beliefs.setdefault(surface, {})
            for entity, candidate in candidates.items():
                beliefs[entity] = beliefs.get(entity, 0) + candidate.probability / total / repeats[surface]
        self._votes: dict[int, dict[str, float]] = {}  # by entity, then by surface
        self._extras: Counter[str] = Counter()  # words that confident titles add to their mentions
        self._own_extras: dict[str, set[str]] = {}
        self._confident: dict[str, int] = {}
        for surface, beliefs in self.beliefs.items():
            for entity, belief in beliefs.items():
                if belief > 0.01 and len(votes := self._votes.setdefault(entity, {})) < 20:
                    votes[surface] = belief
                if belief > _CONFIDENT:
                    self._confident[surface] = entity
                    self._own_extras[surface] = set(words_of(kb.title(entity))) - set(words_of(surface))
                    self._extras.update(self._own_extras[surface])
        self._linked = Counter(self._confident.values())
        self._links: dict[int, set[int]] = {}
        self._topics = {entity: topics.of(kb.title(entity), kb.description(entity), ()) for entity in self._linked}
        self._roots = Counter(root for topic in self._topics.values() for root in topic)
        passages = {id(each): each for each in (candidate_set.composition.counts for candidate_set in candidate_sets)}
        self._passages = {key: count_roots(counts) for key, counts in passages.items()}

    def belief_in_longer(self, surface: str, reading: Reading) -> Mapping[int, float]:
        """For a name that is no mention, the generator has no opinion, and its best-known entity stands in."""
        return self.beliefs.get(surface) or dict.fromkeys(islice(reading.named, 1), _CONFIDENT)

    def vote(self, entity: int, surface: str) -> float:
        """The strongest belief in the entity among mentions in other words."""
        votes = self._votes.get(entity)
        return max((belief for other, belief in votes.items() if other != surface), default=0.0) if votes else 0.0

    def links(self, entity: int, surface: str) -> int:
        """How many entities of other mentions share a statement with this one."""
        if entity not in self._links:
            self._links[entity] = self._linked.keys() & self.kb.neighbours(entity)[:2000].tolist()
        return len(self._links[entity]) - (self._confident.get(surface) in self._links[entity])

    def agreements(self, candidate_set: CandidateSet, topics: Mapping[int, Topic]) -> list[tuple[float, float]]:
        """Of each candidate's topic: with the passage, and with those of the linked entities that are no candidates."""
        passage = self._passages[id(candidate_set.composition.counts)]
        rivals = [root for entity in topics if entity in self._topics for root in self._topics[entity]]
        self._roots.subtract(rivals)
        found = [(agreement(topic, passage), agreement(topic, self._roots)) for topic in topics.values()]
        self._roots.update(rivals)
        return found

    def echo(self, extras: Sequence[str], surface: str) -> float:
        """The share of these words of a title, such as `national football team`, that other mentions' titles add."""
        own = self._own_extras.get(surface, ())
        return sum(self._extras[word] > (word in own) for word in extras) / len(extras) if extras else 0.0
