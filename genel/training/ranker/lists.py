"""Makes up lists of candidates, as a table of names would give them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice
from random import Random

from genel.candidates.lookup import Lexicon
from genel.documents import Document
from genel.kb.words import words_of

Groups = tuple[list[int], list[int]]  # of entities, the best known first
_SIZES = (5, 15, 30, 50)  # the most namesakes in a list
_STRANGERS = 0.3  # of that size, from each group
_FOUND = 0.2  # of the candidates that the search finds with no list
_UNLISTED = 0.04  # the chance that a table lacks the right entity
_LONGER_FORMS, _NEIGHBOURS = 400, 200  # that are drawn from


class Lister:
    def __init__(self, lexicon: Lexicon) -> None:
        """The lexicon has the whole corpus's labels, since a table knows what a name means elsewhere."""
        self.lexicon, self.kb = lexicon, lexicon.kb
        self._namesakes = lru_cache(10_000)(self._find_namesakes)

    def listed(self, document: Document, random: Random, found: Sequence[Sequence[int]] | None = None) -> Document:
        """Each mention gets some namesakes, and nearly always its own entity.

        Given what the search `found` for each mention, the lists are loose, as those from the texts of links are.
        Without such lists a ranker learns that an entity of another name is only ever listed for being right.
        """
        size, lists = random.choice(_SIZES), []
        table: dict[str, tuple[set[str], bool]] = {}
        for number, mention in enumerate(document.mentions):
            if (surface := document.surface(mention)) not in table:
                titles = self._draw(self._namesakes(surface), size // 2, random)
                if found is not None:
                    titles |= self._draw(self._strangers(surface), int(_STRANGERS * size), random)
                    titles |= {self.kb.title(entity) for entity in found[number] if random.random() < _FOUND}
                    titles.update(
                        map(self.kb.title, [*(own := self.lexicon.read(surface)).trained, *own.linked][:size])
                    )
                table[surface] = titles, random.random() < _UNLISTED
            (titles, unlisted), gold = table[surface], {str(mention.title)}
            lists.append(tuple(sorted(titles - gold if unlisted else titles | gold)))
        return document.limited_to(lists)

    def _find_namesakes(self, surface: str) -> Groups:
        """The entities of this name, and those whose names go on from it."""
        reading = self.lexicon.read(surface)
        longer = map(self.kb.entities_of_form, islice(self.kb.forms.iterkeys(reading.form), _LONGER_FORMS))
        return sorted(reading.named | reading.inflected), sorted({*reading.partly, *chain.from_iterable(longer)})

    def _strangers(self, surface: str) -> Groups:
        """The entities that share a word with the name, and those that share a statement with what it names."""
        alike = {entity for word in words_of(surface) for entity in self.kb.entities_with_word(word)}
        named = islice(self.lexicon.read(surface).named, 2)
        related = {other for entity in named for other in self.kb.neighbours(entity)[:_NEIGHBOURS].tolist()}
        return sorted(alike), sorted(related - self.kb.hidden)

    def _draw(self, groups: Groups, count: int, random: Random) -> set[str]:
        """Up to `count` titles of each group. The best known are the likeliest."""
        titles: set[str] = set()
        for group in groups:
            drawn = sorted((rank * random.random() ** 2, entity) for rank, entity in enumerate(group, 1))
            titles.update(self.kb.title(entity) for _, entity in drawn[:count])
        return titles
