"""Chooses the titles that the search must score, and turns the names that it finds into entities."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Protocol

from genel.candidates.composing import NOTHING, Composition
from genel.candidates.lookup import NOT_ALIAS, OWNS, Lexicon, Lookup
from genel.candidates.readings import Reading
from genel.documents import Document
from genel.kb.index import Kind, KnowledgeBase
from genel.kb.words import words_of
from genel.search.requests import Forced, Hypotheses, Request

_SLACK = 4.0  # for the few titles that a mention most plainly names
_LIST_SLACK = 8.0  # a listed title may be right though the generator has never heard of it
_RARE_SURNAME = 3  # titles at most
_MOST_LOST = 0.95
# A name is shared out by popularity times these: for a title or a redirect, and for an alias. A label's is 1.
_OWNER_CLAIM, _ALIAS_CLAIM = 20.0, 0.5


@dataclass(slots=True)
class Candidate:
    """What the generator made of an entity, for one reading of a mention."""

    probability: float = 0.0  # of all its names that were scored to the end
    title_score: float | None = None  # the log probability of its title, as far as that was followed
    unscored: int = 0  # tokens of the title


@dataclass(frozen=True, slots=True)
class CandidateSet:
    """A mention's candidates."""

    lookup: Lookup
    limited: bool  # to a list that came with the mention
    by_reading: list[dict[int, Candidate]]  # for each of the lookup's readings
    composition: Composition = NOTHING

    @property
    def surface(self) -> str:
        return self.lookup.readings[0].surface

    def beam_scores(self) -> dict[int, float]:
        """The generator's probability of each entity, for the mention as it was written."""
        return {entity: min(c.probability, 1.0) for entity, c in self.by_reading[0].items() if c.probability}


class CandidateSource(Protocol):
    """The generator, or a baseline."""

    lexicon: Lexicon
    chunk_tokens: int

    def find_candidates(self, chunk: Sequence[Document]) -> list[list[CandidateSet]]:
        """A set for each mention of each document."""


def empty_sets(document: Document, lexicon: Lexicon) -> list[CandidateSet]:
    """One for each mention, with no candidates yet."""
    lookups = lexicon.look_up(document)
    return [CandidateSet(lookups[document.surface(m)], m.candidates is not None, []) for m in document.mentions]


@dataclass(frozen=True)
class Plan:
    entities: list[int]  # one for each of the request's forced candidates
    request: Request
    ruled_out: set[int]


class Planner:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self._tokens = lru_cache(50_000)(lambda entity: kb.name_tokens(kb.title_name(entity)))
        self._shares = lru_cache(50_000)(self._share_out)

    def plan(self, reading: Reading, candidate_set: CandidateSet, limit: Sequence[str] | None) -> Plan:
        """Search the trie, and score what the mention names outright; or score the titles in `limit` alone."""
        lookup = candidate_set.lookup
        if limit is None:
            composed = candidate_set.composition.best() if reading is lookup.readings[0] else []
            slacks = dict.fromkeys(composed, 0.0) | self._named_outright(reading, lookup)
        else:
            slacks = {entity: _LIST_SLACK for entity in map(self.kb.entity, limit) if entity is not None}
        forced = [Forced(self._tokens(entity), slack) for entity, slack in slacks.items()]
        return Plan(list(slacks), Request(forced, free=limit is None), lookup.ruled_out if limit is None else set())

    def pool(self, plan: Plan, hypotheses: Hypotheses) -> dict[int, Candidate]:
        """Several names of one entity add up, and a name of several entities is shared out among them."""
        candidates = {e: Candidate(0.0, score, left) for e, (score, left) in zip(plan.entities, hypotheses.forced)}
        titled = {self.kb.title_name(e): c.title_score or 0.0 for e, c in candidates.items() if not c.unscored}
        for name, score in (titled | hypotheses.names).items():
            for entity, share in self._shares(name):
                if plan.request.free or entity in candidates:
                    candidate = candidates.setdefault(entity, Candidate())
                    candidate.probability += share * math.exp(max(score, -600))
                    if self.kb.title_name(entity) == name:
                        candidate.title_score, candidate.unscored = score, 0
        if lost := min(sum(candidates.pop(e).probability for e in plan.ruled_out & candidates.keys()), _MOST_LOST):
            for candidate in candidates.values():  # the rest, given that it is none of those
                candidate.probability /= 1 - lost
                if candidate.title_score is not None:
                    candidate.title_score -= math.log(1 - lost)
        return candidates

    def _named_outright(self, reading: Reading, lookup: Lookup) -> dict[int, float]:
        """The forced candidates, with the slack that each gets."""
        plain = [*_first(reading.named, 2, OWNS), *_first(reading.named, 1, NOT_ALIAS)]
        others = [*_first(reading.named, 6, NOT_ALIAS), *_first(reading.named, 3, Kind.ALIAS)]
        if not lookup.longer and any(self.kb.is_list(entity) for entity in plain[:1]):
            plain += _first(reading.named, 12, NOT_ALIAS)  # the model cannot know that the bare title is no entity
        others += sorted(reading.trained, key=reading.trained.__getitem__, reverse=True)[:4]
        usual = reading.usual
        plain += usual[:1]
        others += usual[1:]
        plain += _first(reading.inflected, 1, NOT_ALIAS) if not reading.trained else []
        others += _first(reading.inflected, 3, NOT_ALIAS) if not reading.named else []
        if not lookup.longer and sum(reading.trained.values()) < 3:
            others += _first(reading.partly, 2, Kind.FIRST_WORD) + _first(reading.partly, 6, Kind.LAST_WORD)
        if not reading.names_something and (words := words_of(reading.surface)):
            bearers = _first(self.kb.entities_with_word(words[-1]), _RARE_SURNAME + 1, Kind.LAST_WORD)
            plain += bearers if len(bearers) <= _RARE_SURNAME else []  # `Ms Oduya`
        for longer in lookup.longer.values():
            plain += _first(longer.named or longer.inflected, 1, NOT_ALIAS)
        (others if reading.trained else plain).extend(lookup.fitting)
        return dict.fromkeys(others, 0.0) | dict.fromkeys(plain, _SLACK)

    def _share_out(self, name: int) -> list[tuple[int, float]]:
        entities = self.kb.entities_of_name(name)
        if len(entities) == 1:
            return [(next(iter(entities)), 1.0)]
        odds = {}
        for entity, kind in entities.items():
            claim = (
                _ALIAS_CLAIM
                if kind == Kind.ALIAS
                else _OWNER_CLAIM
                if kind & OWNS and not self.kb.is_list(entity)
                else 1
            )
            odds[entity] = claim * math.exp(self.kb.prominence.item(entity))
        total = sum(odds.values())
        offered = {*_first(entities, 1, OWNS), *sorted(odds, key=odds.__getitem__, reverse=True)[:4]}
        return [(entity, odds[entity] / total) for entity in sorted(offered)]


def _first(entities: Mapping[int, int], count: int, kinds: int) -> list[int]:
    kinds = int(kinds)  # flags are slow to combine
    return list(islice((entity for entity, kind in entities.items() if kind & kinds), count))
