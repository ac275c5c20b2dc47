"""What a group of features reads: each mention of a batch with each of its candidates."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from genel.candidates.lookup import Lexicon
from genel.candidates.readings import Reading
from genel.candidates.sets import Candidate, CandidateSet
from genel.documents import Document
from genel.ranking.beliefs import Beliefs
from genel.ranking.overlap import Overlap, overlap_of
from genel.ranking.similarity import Similarity

type Columns = Mapping[str, np.ndarray]  # each is [pairs]
_NEARLY = 0.1  # as likely
_UNSCORED = Candidate()


@dataclass(frozen=True, slots=True)
class Search:
    """A mention, and those of its repeats that shared its search."""

    mention: int  # its place in the batch
    surface: str
    candidates: CandidateSet
    beliefs: Beliefs  # of its document
    longer: list[Mapping[int, float]]  # the beliefs about each name that it may be short for


class Pair(NamedTuple):
    search: Search
    entity: int
    title: str
    corrected: int  # 1 where the entity is judged by the mention with a typo corrected
    reading: Reading
    candidate: Candidate
    overlap: Overlap


class Pairs(list[Pair]):
    """Search by search."""

    def __init__(
        self,
        documents: Sequence[Document],
        candidate_sets: Sequence[Sequence[CandidateSet]],
        lexicon: Lexicon,
        similarity: Similarity | None = None,
    ) -> None:
        self.documents, self.lexicon, self.kb, self.similarity = documents, lexicon, lexicon.kb, similarity
        self.searches: list[Search] = []
        numbers: dict[tuple[int, ...], int] = {}
        search_of_mention: list[int] = []
        for sets in candidate_sets:
            beliefs = Beliefs(sets, self.kb)
            for each in sets:
                number = numbers.setdefault(tuple(map(id, each.by_reading)), len(numbers))
                if number == len(self.searches):
                    longer = [beliefs.about_longer(*name) for name in each.lookup.longer.items()]
                    self.searches.append(Search(len(search_of_mention), each.surface, each, beliefs, longer))
                search_of_mention.append(number)
        entities = list(map(_entities, self.searches))
        super().__init__(self._pair(search, entity) for search, own in zip(self.searches, entities) for entity in own)
        self.search_of_mention = np.array(search_of_mention, np.intp)
        self.sizes = np.array(list(map(len, entities)), np.intp)  # [searches]
        self.search = np.repeat(np.arange(len(self.sizes)), self.sizes)  # [pairs]
        self.entity = np.array([pair.entity for pair in self], np.intp)

    def _pair(self, search: Search, entity: int) -> Pair:
        corrected, title = _reading_for(entity, search.candidates), self.kb.title(entity)
        reading = search.candidates.lookup.readings[corrected]
        candidate = search.candidates.by_reading[corrected].get(entity, _UNSCORED)
        return Pair(search, entity, title, corrected, reading, candidate, overlap_of(reading.surface, title))

    @cached_property
    def corrected(self) -> np.ndarray:
        return np.array([pair.corrected for pair in self], np.intp)

    @cached_property
    def reading(self) -> np.ndarray:
        """A number for each pair's search and reading."""
        return 2 * self.search + self.corrected

    def of_search(self, function: Callable[[Search], Any]) -> np.ndarray:
        """A column that is the same for all of a search's candidates."""
        return column(map(function, self.searches))[self.search]

    def of_reading(self, function: Callable[[Reading], Any]) -> np.ndarray:
        """A column that depends only on how the mention is spelled."""
        _, firsts, places = np.unique(self.reading, True, True)
        return column(function(self[first].reading) for first in firsts.tolist())[places]

    def behind(self, values: np.ndarray) -> np.ndarray:
        """Each value less the greatest of its search."""
        return values - greatest_of(values, self.search)


def column(values: Iterable[Any]) -> np.ndarray:
    return np.fromiter(values, np.float64)


def greatest_of(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row, the greatest value in its group."""
    greatest = np.full(groups.max(initial=0) + 1, -np.inf)
    np.maximum.at(greatest, groups, values)
    return greatest[groups]


def _entities(search: Search) -> list[int]:
    """What the search found, and what the document's other mentions of the name are believed to be."""
    entities = [entity for candidates in search.candidates.by_reading for entity in candidates]
    if not search.candidates.limited:
        others = (*search.longer, search.beliefs.about[search.surface])
        entities += [max(beliefs, key=beliefs.__getitem__) for beliefs in others if beliefs]
    return list(dict.fromkeys(entities))


def _reading_for(entity: int, candidates: CandidateSet) -> int:
    """The one that favours the entity. The generator may see through a typo, but only the corrected name matches."""
    if len(candidates.by_reading) == 1:
        return 0
    written, corrected = (each.get(entity, _UNSCORED) for each in candidates.by_reading)
    named = [entity in reading.named or entity in reading.trained for reading in candidates.lookup.readings]
    if named == [False, True] and corrected.probability > _NEARLY * written.probability:
        return 1
    return int(_standing(corrected) > _standing(written))


def _standing(candidate: Candidate) -> tuple[float, float]:
    return candidate.probability, -math.inf if candidate.title_score is None else candidate.title_score
