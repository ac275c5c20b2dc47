"""A mention as it is written, and as the name that it probably stands for."""

from collections import Counter
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import marisa_trie

from genel.candidates.rewording import expansions, numbers_of, rewordings
from genel.candidates.spelling import inflections, near_forms, respell
from genel.kb.index import KnowledgeBase
from genel.kb.titles import unqualified
from genel.kb.words import words_of

CACHED = 20_000  # names
LONGEST = 200  # characters of a name
_OBSCURE = 3.0  # a prominence below which a name may be a typo for a better-known one
_LEAST_LINKED = 0.02  # of a name's links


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


class Corrector:
    """Finds a mention's second reading. `trained` has the forms of the labelled documents."""

    def __init__(
        self,
        kb: KnowledgeBase,
        read: Callable[[str], Reading],
        trained: Mapping[str, Counter[int]],
        swaps: marisa_trie.Trie,
    ) -> None:
        self.kb, self.read, self._trained, self._swaps = kb, read, trained, swaps
        self._forms = (kb.forms, marisa_trie.Trie([*trained, *kb.changes.forms]))
        self.reword, self._near = lru_cache(CACHED)(self._reword), lru_cache(CACHED)(self._nearest_known)

    def correct(self, reading: Reading, words: Container[str]) -> Reading | None:
        """Without a likely typo. `words` are those of the document's longer names."""
        form = self._corrected(reading, words)
        return self.read(surface) if form and (surface := respell(reading.surface, form)) else None

    def _reword(self, surface: str) -> Reading | None:
        """For a mention that is no name, the name that it is another way to write."""
        written = self.read(surface)
        if written.named or written.partly or written.trained or written.linked or len(surface) > LONGEST:
            return None
        for form, name in inflections(surface).items():
            if self.kb.entities_of_form(form):
                return self.read(name)
        for reading in map(self.read, rewordings(surface, self._swaps)):
            for entity in islice(reading.named or reading.inflected, 1):
                if numbers_of(surface) <= numbers_of(self.kb.title(entity)):
                    return reading
        forms = (form for forms in self._forms for form in expansions(surface, forms))
        names = {unqualified(self.kb.title(entity)) for form in forms for entity in self.kb.entities_of_form(form)}
        fitting = [name for name in names if words_of(name)[1:] == words_of(surface)[1:]]
        return self.read(fitting[0]) if len(fitting) == 1 else None

    def _corrected(self, reading: Reading, words: Container[str]) -> str | None:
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
