"""What an index knows of each entity."""

from collections.abc import Iterator, Mapping
from enum import IntFlag
from functools import lru_cache
from typing import Any

import numpy as np

from genel.kb.changes import Changes
from genel.kb.tables import Tables
from genel.kb.titles import is_wikipedia_url, url_of

_ADDED_PROMINENCE = 7.0
_CACHED = 50_000  # titles


class Page(IntFlag):
    """What is known of an entity's page."""

    DISAMBIGUATION = 1  # its title or description says so
    PRIMARY = 2  # a `… (disambiguation)` page stands beside it
    OVERSHADOWED = 4  # a bare title with a more popular qualified sibling and no description: likely a list of them


_DISAMBIGUATION, _LISTS = int(Page.DISAMBIGUATION), int(Page.DISAMBIGUATION | Page.OVERSHADOWED)


class EntityTable:
    """The part of a `KnowledgeBase` that leads from an entity to facts about it."""

    def __init__(self, tables: Tables, changes: Changes, manifest: Mapping[str, Any]) -> None:
        self.changes, stored = changes, manifest["files"]
        self._titles = tables.strings("title")  # and the sources of redirects
        self._built_title = lru_cache(_CACHED)(self._titles.of)
        self._references = {kind: tables.strings(kind) for kind in ("url", "id") if f"{kind}s.marisa" in stored}
        self._page_ids = tables.array("page_id") if "page_id.npy" in stored else np.empty(0, np.int64)
        # Before manifests said so, only an index of a user's own entities had ids and no redirects.
        self.own: bool = manifest.get("own", "id" in self._references and not manifest["redirects"])
        self.built = len(self._titles.key_of_entity)
        self.prominence = tables.array("prominence")  # [entities]; minus the log of the share that is as popular
        self.page = tables.array("page")  # [entities]
        self.siblings = tables.array("siblings")  # [entities]; how many titles are this one plus a qualifier
        self.descriptions = tables.rows("description", "description")
        self._neighbours = tables.rows("neighbour", "neighbour")
        if new := sum(each.entity >= self.built for each in changes.added):
            # Whoever adds an entity expects to meet it, so it counts as well known, unless no entity does.
            prominence = min(self.prominence.item(0), _ADDED_PROMINENCE)
            self.prominence = np.pad(self.prominence, (0, new), constant_values=prominence)
            self.page, self.siblings = np.pad(self.page, (0, new)), np.pad(self.siblings, (0, new))

    def __len__(self) -> int:
        """Hidden entities keep their numbers, and count."""
        return len(self.prominence)

    def title(self, entity: int) -> str:
        return self._built_title(entity) or self.changes.of_entity[entity].title

    def url(self, entity: int) -> str | None:
        """A user's own entity has only the one that it was given."""
        return self._reference("url", entity) or (url_of(self.title(entity)) if self.is_wikipedia(entity) else None)

    def id(self, entity: int) -> str | None:
        """Wikidata's or the user's, if the source gave one."""
        return self._reference("id", entity)

    def page_id(self, entity: int) -> str | None:
        """Wikipedia's, if the source gave one."""
        number = self._page_ids.item(entity) if entity < len(self._page_ids) else 0
        return str(number) if number else None

    def description(self, entity: int) -> str:
        added = self.changes.of_entity.get(entity)
        if added and (added.description or entity >= self.built):
            return added.description
        return self.descriptions[entity].tobytes().decode()

    def neighbours(self, entity: int) -> np.ndarray:
        """The entities that share a statement with this one."""
        return self._neighbours[entity] if entity < self.built else self._neighbours.values[:0]

    def is_wikipedia(self, entity: int) -> bool:
        """Whether the entity is a Wikipedia page. A user's own is one only if its URL says so."""
        return (entity < self.built and not self.own) or is_wikipedia_url(self._reference("url", entity) or "")

    def is_list(self, entity: int) -> bool:
        """Whether the page is, or looks like, a list of the things that share its name."""
        return bool(self.page.item(entity) & _LISTS)

    def is_answer(self, entity: int) -> bool:
        """A known disambiguation page is none. A user's own entity is, however it is described."""
        return not (self.page.item(entity) & _DISAMBIGUATION and self.is_wikipedia(entity))

    def described(self) -> np.ndarray:
        """The built entities that have a description, the best known first. Removed ones are among them."""
        return np.flatnonzero(np.diff(self.descriptions.start))

    def titles_and_redirects(self) -> Iterator[tuple[str, int]]:
        """As they were built, each with its entity."""
        titles = self._titles
        yield from ((title, titles.entity_of_key.item(key)) for title, key in titles.trie.iteritems())
        namesakes = np.flatnonzero(titles.entity_of_key[titles.key_of_entity] != np.arange(self.built))
        yield from ((self.title(entity), entity) for entity in namesakes.tolist())

    def _reference(self, kind: str, entity: int) -> str | None:
        if entity in self.changes.of_entity and (added := getattr(self.changes.of_entity[entity], kind)):
            return str(added)
        return self._references[kind].of(entity) if kind in self._references else None
