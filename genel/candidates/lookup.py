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
from genel.candidates.rewording import expansions, numbers_of, rewordings
from genel.candidates.spelling import inflections, near_forms, respell
from genel.documents import Document
from genel.kb.index import Kind, KnowledgeBase
from genel.kb.titles import NOT_FOUND, fold, unqualified
from genel.kb.words import STOP_WORDS, words_of

OWNS = int(Kind.TITLE | Kind.REDIRECT)  # the name leads to this entity on Wikipedia itself
NOT_ALIAS = int(~Kind.ALIAS)
_CAPITALISED = re.compile(r"\b[A-Z][\w-]{0,30}(?: (?:of |for |on )?[A-Z][\w-]{0,30}){1,4}")
_OBSCURE = 3.0  # a prominence below which a name may be a typo for a better-known one
_LEAST_LINKED = 0.02  # of a name's links
_CACHED = 20_000
_LONGEST = 200  # characters of a name
_NO_SWAPS = marisa_trie.Trie()


@dataclass(frozen=True)
class Reading:
    """One spelling of a mention, and the entities that it names outright, each with the `Kind` of name."""

    surface: str
    form: str
    named: dict[int, int]
    inflected: dict[int, int]
    partly: dict[int, int]  # by the first or last word of their titles
    trained: Mapping[int, int]  # in how many training documents the form meant each
    linked: dict[int, tuple[int, int]]  # how often Wikipedia links the form to each, in all and in lower case
    links: tuple[int, int]  # likewise to any page, in the KB or not

    @property
    def names_something(self) -> bool:
        return bool(self.named or self.inflected or self.partly or self.trained)

    @property
    def usual(self) -> list[int]:
        """The few entities that Wikipedia's editors mostly mean by it, the commonest first."""
        return [entity for entity, (count, _) in self.linked.items() if count >= _LEAST_LINKED * self.links[0]][:5]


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
        self._forms = (kb.forms, marisa_trie.Trie([*self._trained, *kb.changes.forms]))
        self.read = lru_cache(_CACHED)(self._read)
        self.description = lru_cache(_CACHED)(kb.description)
        self.links_to = lru_cache(_CACHED)(self._count_links)
        self._extras = lru_cache(_CACHED // 10)(self._list_extras)
        self._reworded = lru_cache(_CACHED)(self._reword)
        self._near = lru_cache(_CACHED)(self._nearest_known)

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
            readings = [self.read(surface)]
            stands_alone = readings[0].form not in containing
            if reworded := stands_alone and self._reworded(surface):
                readings.append(reworded)
            elif stands_alone and (form := self._corrected(readings[0], containing)):
                readings += map(self.read, filter(None, [respell(surface, form)]))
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
        for other in inflections(surface[:_LONGEST]):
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

    def _reword(self, surface: str) -> Reading | None:
        """For a mention that is no name, the name that it is another way to write."""
        written = self.read(surface)
        if written.named or written.partly or written.trained or written.linked or len(surface) > _LONGEST:
            return None
        for form, name in inflections(surface).items():
            if self.kb.entities_of_form(form):
                return self.read(name)
        for reading in map(self.read, rewordings(surface, self.anchors.swaps if self.anchors else _NO_SWAPS)):
            for entity in islice(reading.named or reading.inflected, 1):
                if numbers_of(surface) <= numbers_of(self.kb.title(entity)):
                    return reading
        forms = (form for forms in self._forms for form in expansions(surface, forms))
        names = {unqualified(self.kb.title(entity)) for form in forms for entity in self.kb.entities_of_form(form)}
        fitting = [name for name in names if words_of(name)[1:] == words_of(surface)[1:]]
        return self.read(fitting[0]) if len(fitting) == 1 else None

    def _corrected(self, reading: Reading, words: Mapping[str, object]) -> str | None:
        """The form that the writer probably meant, if it is not the one written."""
        if reading.trained or sum(count for count, _ in reading.linked.values()) > 1:  # one editor may have slipped
            return None
        if (prominence := self._prominence(reading.named | reading.inflected | reading.partly)) >= _OBSCURE:
            return None
        if (
            len(reading.form) > 4
            and (prominence > 0 or not reading.names_something)
            and (near := near_forms(reading.form, words))
        ):
            return near[0]
        if reading.surface in map(self.kb.title, islice(reading.named, 20)):
            return None  # an obscure title is likelier than a typo that happens to spell it
        other_prominence, form = self._near(reading.form)
        return form if not reading.names_something or other_prominence > prominence + _OBSCURE else None

    def _nearest_known(self, form: str) -> tuple[float, str | None]:
        known = []
        for other in (other for forms in self._forms for other in near_forms(form, forms)):
            named, trained = self.kb.entities_of_form(other), self._trained.get(other, Counter())
            if named or trained:
                known.append((self._prominence(named or trained) + 2 * min(trained.total(), 3), other))
        return max(known, default=(0.0, None))

    def _prominence(self, entities: Mapping[int, int]) -> float:
        return max(map(self.kb.prominence.item, (min(entities), next(iter(entities))))) if entities else 0.0


def _owners(readings: list[Reading]) -> set[int]:
    return {entity for reading in readings for entity, kind in reading.named.items() if kind & OWNS}


def _may_be_one(types: set[str | None], others: set[str | None] | None) -> bool:
    """The place `Paris` is not short for the person `Paris Hilton`."""
    return others is None or None in types | others or not types.isdisjoint(others)


def _abbreviates(short: str, long: str) -> bool:
    return set(words_of(short)) < set(words_of(long)) or (short.isupper() and fold(short) == initials_of(long))
