"""What the KB and the training labels say of a mention's words, before the model has seen them."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

import marisa_trie

from genel.candidates.acronyms import definitions, initials_of
from genel.candidates.anchors import Anchors
from genel.candidates.readings import CACHED, LONGEST, Corrector, Reading
from genel.candidates.spelling import inflections
from genel.documents import Document
from genel.kb.index import Kind, KnowledgeBase
from genel.kb.titles import NOT_FOUND, fold
from genel.kb.words import STOP_WORDS, words_of

OWNS = int(Kind.TITLE | Kind.REDIRECT)  # the name leads to this entity on Wikipedia itself
NOT_ALIAS = int(~Kind.ALIAS)
_CAPITALISED = re.compile(r"\b[A-Z][\w-]{0,30}(?: (?:of |for |on )?[A-Z][\w-]{0,30}){1,4}")


@dataclass(frozen=True)
class Lookup:
    readings: tuple[Reading, ...]  # as written, then reworded or with a likely typo corrected
    reworded: bool
    longer: dict[str, Reading]  # by their words in the document: the names that this one may be short for
    fitting: list[int]  # named entities whose titles add only words that the document has
    words: set[str]  # the document's
    ruled_out: set[int]  # what longer mentions of another type name


class Lexicon:
    """The KB's names together with those that the model was trained on."""

    def __init__(
        self, kb: KnowledgeBase, labels: Mapping[str, Mapping[str, int]], anchors: Anchors | None = None
    ) -> None:
        self.kb, self.anchors = kb, anchors
        self.counts: Counter[int] = Counter()
        self._trained: dict[str, Counter[int]] = {}
        self.not_found: Counter[str] = Counter()  # in how many documents a form was labelled so
        for title, names in labels.items():
            if title == NOT_FOUND:
                for name, count in names.items():
                    self.not_found[fold(name)] += count
            elif (entity := kb.entity(title)) is not None:
                for name, count in names.items():
                    self.counts[entity] += count
                    self._trained.setdefault(fold(name), Counter())[entity] += count
        self.read = lru_cache(CACHED)(self._read)
        self.description = lru_cache(CACHED)(kb.description)
        self.links_to = lru_cache(CACHED)(self._count_links)
        self._extras = lru_cache(CACHED // 10)(self._list_extras)
        self._corrector = Corrector(kb, self.read, self._trained, anchors.swaps if anchors else marisa_trie.Trie())

    def look_up(self, document: Document) -> dict[str, Lookup]:
        """The lookup of each distinct surface in the document."""
        surfaces: dict[str, set[str | None]] = {}  # with their mentions' types
        for mention in document.mentions:
            surfaces.setdefault(document.surface(mention), set()).add(mention.type)
        words = set(chain.from_iterable(map(words_of, set(document.text.split()))))
        lookups: dict[str, Lookup] = {}
        containing: dict[str, dict[str, Reading]] = {}  # by word or initials: the longer names that have it

        def register(surface: str, reading: Reading) -> None:
            if len(parts := words_of(reading.surface)) > 1:
                for key in (*parts, initials_of(reading.surface)):
                    if len(others := containing.setdefault(key, {})) < 20:
                        others[surface] = reading

        for name in self._unmarked_names(document):
            register(name, self.read(name))
        defined = dict(self._defined(document, surfaces))
        for acronym, name in defined.items():
            containing.setdefault(acronym, {})[name] = self.read(name)
        # The longest go first, so that a short name can lean on the corrected spelling of a long one.
        for surface in sorted(surfaces, key=lambda surface: -len(words_of(surface))):
            readings, reworded = [self.read(surface)], None
            if readings[0].form not in containing:
                reworded = self._corrector.reword(surface)
                readings += filter(None, [reworded or self._corrector.correct(readings[0], containing)])
            longer = [
                (other, long)
                for short in readings
                for key in (short.form, *words_of(short.surface)[-1:])
                for other, long in containing.get(key, {}).items()
                if _abbreviates(short.surface, long.surface) or defined.get(short.form) == other
            ]
            unlike = {other: long for other, long in longer if not _may_be_one(surfaces[surface], surfaces.get(other))}
            ruled_out = {entity for long in unlike.values() for entity in islice(long.named, 1)}
            ruled_out -= _owners(readings) if ruled_out else set()
            longer = [pair for pair in longer if pair[0] not in unlike]
            longer.sort(key=lambda pair: pair[0] not in surfaces)
            fitting = (entity for entity, extras in self._extras(readings[-1].surface) if extras <= words)
            lookups[surface] = Lookup(
                tuple(readings), bool(reworded), dict(longer[:4]), list(islice(fitting, 4)), words, ruled_out
            )
            register(surface, readings[-1])
        return lookups

    def _unmarked_names(self, document: Document) -> Iterator[str]:
        """Runs of capitalised words that are no mention, though they are a name in the KB."""
        ends = {mention.end for mention in document.mentions}
        for run in dict.fromkeys(run[0] for run in _CAPITALISED.finditer(document.text) if run.end() not in ends):
            words = run.split()
            names = (" ".join(words[first:]) for first in range(len(words) - 1))  # `President Bill Clinton`
            yield from islice((name for name in names if self.kb.entities_of_form(fold(name))), 1)

    def _defined(self, document: Document, surfaces: Container[str]) -> Iterator[tuple[str, str]]:
        """The acronyms that the text spells out as a mention, or as a name in the KB."""
        for acronym, phrases in definitions(document.text):
            names = (name for name in phrases if name in surfaces or (own := self.read(name)).named or own.inflected)
            yield from ((acronym, name) for name in islice(names, 1))

    def _list_extras(self, surface: str) -> list[tuple[int, set[str]]]:
        """The words that each named entity's title adds to the mention, where it adds any."""
        known = STOP_WORDS.union(words_of(surface))
        entities = islice(self.read(surface).named, 150)
        return [(entity, extras) for entity in entities if (extras := set(words_of(self.kb.title(entity))) - known)]

    def _read(self, surface: str) -> Reading:
        form = fold(surface)
        inflected: dict[int, int] = {}
        for other in inflections(surface[:LONGEST]):
            inflected |= self.kb.entities_of_form(other)
        partly = self.kb.entities_with_word(form)
        titles = self.anchors.titles_of(form) if self.anchors else {}
        linked: dict[int, tuple[int, int]] = {}
        for title, counts in titles.items():
            if (entity := self.kb.entity(title)) is not None and self.kb.is_wikipedia(entity):
                linked.setdefault(entity, counts)
        links = sum(count for count, _ in titles.values()), sum(lower for _, lower in titles.values())
        named = self.kb.entities_of_form(form)
        return Reading(surface, form, named, inflected, partly, self._trained.get(form, {}), linked, links)

    def _count_links(self, entity: int) -> int:
        """-1 where the anchors cannot know of the entity."""
        return self.anchors.count(self.kb.title(entity)) if self.anchors and self.kb.is_wikipedia(entity) else -1


def _owners(readings: list[Reading]) -> set[int]:
    return {entity for reading in readings for entity, kind in reading.named.items() if kind & OWNS}


def _may_be_one(types: set[str | None], others: set[str | None] | None) -> bool:
    """The place `Paris` is not short for the person `Paris Hilton`."""
    return others is None or None in types | others or not types.isdisjoint(others)


def _abbreviates(short: str, long: str) -> bool:
    return set(words_of(short)) < set(words_of(long)) or (short.isupper() and fold(short) == initials_of(long))
