"""The knowledge base as `build-kb` wrote it, memory-mapped."""

import copy
import json
from collections.abc import Iterable, Iterator
from enum import IntFlag
from pathlib import Path
from typing import Any

import numpy as np

from genel.errors import GenelError
from genel.kb.changes import Addition, Changes
from genel.kb.tables import Rows, Tables
from genel.kb.titles import is_wikipedia_url, spellings, url_of
from genel.kb.trie import Trie
from genel.kb.vocabulary import tokens_of
from genel.kb.words import TitleWords
from genel.storage.hub import locate
from genel.storage.store import Store

WORD_MARK = " "  # starts the form of a word of a name, which no whole name's form does
INDEX = Store("index", version=2, command="genel build-kb")
_ADDED_PROMINENCE = 7.0


class Kind(IntFlag):
    """How a name stands for an entity. One name can be of several kinds."""

    TITLE = 1
    REDIRECT = 2
    LABEL = 4
    ALIAS = 8
    # Among the forms only:
    STEM = 16  # the title up to a comma
    FIRST_WORD = 32
    LAST_WORD = 64


class Page(IntFlag):
    """What is known of an entity's page."""

    DISAMBIGUATION = 1  # its title or description says so
    PRIMARY = 2  # a `… (disambiguation)` page stands beside it
    OVERSHADOWED = 4  # a bare title with a more popular qualified sibling and no description: likely a list of them


_LISTS = int(Page.DISAMBIGUATION | Page.OVERSHADOWED)


class KnowledgeBase:
    """Built entities are numbered by falling popularity, so every list of them has the best known first."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = locate(folder, INDEX)
        INDEX.read(self.folder, self._map)

    def _map(self, manifest: dict[str, Any], files: Path) -> None:
        self.manifest, self.files = manifest, files
        tables = Tables(files, INDEX.command)
        self._titles = tables.strings("title")  # and the sources of redirects
        self._references = {
            kind: tables.strings(kind) for kind in ("url", "id") if f"{kind}s.marisa" in manifest["files"]
        }
        # Before manifests said so, only an index of a user's own entities had ids and no redirects.
        self.own: bool = manifest.get("own", "id" in self._references and not manifest["redirects"])
        self.built = len(self._titles.key_of_entity)
        self.names = tables.marisa("names")  # every name, as token ids
        self._name_key = tables.array("name_key")
        self._title_name = tables.array("title_name")
        self.name_entities = Rows(tables.array("name_start"), tables.array("name_entity"))
        self.name_kinds = tables.array("name_kind")
        self.forms = tables.marisa("forms")  # every name, folded
        self._form_entities = Rows(tables.array("form_start"), tables.array("form_entity"))
        self._form_kind = tables.array("form_kind")
        self.trie = Trie(
            tables.array("first_child"), tables.array("token"), tables.array("first_name"), len(self.names)
        )
        self.prominence = tables.array("prominence")  # [entities]; minus the log of the share that is as popular
        self.page = tables.array("page")  # [entities]
        self.siblings = tables.array("siblings")  # [entities]; how many titles are this one plus a qualifier
        self._neighbours = Rows(tables.array("neighbour_start"), tables.array("neighbour"))
        self.descriptions = Rows(tables.array("description_start"), tables.array("description"))
        self.words: TitleWords | None = None  # an index from before 0.3.0 has none
        if "words.marisa" in manifest["files"]:
            arrays = (tables.array(f"word_{name}") for name in ("rarity", "start", "entity", "second", "rest"))
            self.words = TitleWords(tables.marisa("words"), *arrays)
        self.changes = Changes()
        self.hidden_nodes = np.empty(0, np.int64)  # those of the trie that lead to hidden entities alone
        if "changes.json" in manifest["files"]:
            self._apply_changes(tables)
        self.hidden = frozenset(self.changes.removed)

    def _apply_changes(self, tables: Tables) -> None:
        path = self.files / "changes.json"
        try:
            stored = json.loads(path.read_bytes())
            self.changes = Changes([Addition(**each) for each in stored["added"]], stored["removed"])
        except ValueError, KeyError, TypeError:
            raise GenelError(f"{path}: damaged; copy it again") from None
        self.hidden_nodes = tables.array("hidden_nodes")
        new = (0, sum(each.entity >= self.built for each in self.changes.added))
        # Whoever adds an entity expects to meet it, so it counts as well known, unless no entity does.
        fame = min(self.prominence.item(0), _ADDED_PROMINENCE)
        self.prominence = np.pad(self.prominence, new, constant_values=fame)
        self.page, self.siblings = np.pad(self.page, new), np.pad(self.siblings, new)

    def __len__(self) -> int:
        """Hidden entities keep their numbers, and count."""
        return len(self.prominence)

    def entity(self, reference: str) -> int | None:
        """The entity that a title, a URL or an id leads to, through the redirects."""
        for title in spellings(reference):
            if (entity := self.changes.titles.get(title, self._titles.entity(title))) is not None:
                return None if entity in self.hidden else entity
        return self.referred_to(reference)

    def titles_and_redirects(self) -> Iterator[tuple[str, int]]:
        """As they were built, each with its entity."""
        return ((title, self._titles.entity_of_key.item(key)) for title, key in self._titles.trie.iteritems())

    def built_with_title(self, title: str) -> int | None:
        """Even if it was removed, and never through a redirect."""
        entity = self._titles.entity(title)
        return entity if entity is not None and self._titles.of(entity) == title else None

    def referred_to(self, reference: str) -> int | None:
        """The entity that has this id, or this URL of its own."""
        reference = reference.strip()
        found = (
            self.changes.references.get(reference),
            *(each.entity(reference) for each in self._references.values()),
        )
        return next((entity for entity in found if entity is not None and entity not in self.hidden), None)

    def title(self, entity: int) -> str:
        return self._titles.of(entity) or self.changes.of_entity[entity].title

    def url(self, entity: int) -> str:
        return self._reference("url", entity) or url_of(self.title(entity))

    def id(self, entity: int) -> str | None:
        """Wikidata's or the user's, if the source gave one."""
        return self._reference("id", entity)

    def description(self, entity: int) -> str:
        added = self.changes.of_entity.get(entity)
        if added and (added.description or entity >= self.built):
            return added.description
        return self.descriptions[entity].tobytes().decode()

    def neighbours(self, entity: int) -> np.ndarray:
        """The entities that share a statement with this one."""
        return self._neighbours[entity] if entity < self.built else self._neighbours.values[:0]

    def described(self) -> np.ndarray:
        """The built entities that have a description, the best known first. Removed ones are among them."""
        return np.flatnonzero(np.diff(self.descriptions.start))

    def is_wikipedia(self, entity: int) -> bool:
        """Whether the entity is a Wikipedia page. A user's own is one only if its URL says so."""
        return (entity < self.built and not self.own) or is_wikipedia_url(self._reference("url", entity) or "")

    def is_list(self, entity: int) -> bool:
        """Whether the page is, or looks like, a list of the things that share its name."""
        return bool(self.page.item(entity) & _LISTS)

    def title_name(self, entity: int) -> int:
        """The number of the name that is the entity's title. An added one's is not in the trie, and is negative."""
        return self._title_name.item(entity) if entity < self.built else -entity

    def name_tokens(self, name: int) -> list[int]:
        if name < 0:
            return self.changes.of_entity[-name].tokens
        return tokens_of(self.names.restore_key(self._name_key.item(name)))

    def entities_of_name(self, name: int) -> dict[int, int]:
        """Each entity that the trie's name stands for, with the name's `Kind`."""
        if name < 0:
            return {-name: int(Kind.TITLE)}
        span = self.name_entities.span(name)
        return self._visible(zip(self.name_entities.values[span].tolist(), self.name_kinds[span].tolist()))

    def entities_of_form(self, form: str) -> dict[int, int]:
        """Each entity that has a name which folds to `form`, with the `Kind` of those names. Added ones come first."""
        built = {}
        if (key := self.forms.get(form)) is not None:
            span = self._form_entities.span(key)
            built = self._visible(zip(self._form_entities.values[span].tolist(), self._form_kind[span].tolist()))
        if added := self.changes.forms.get(form):
            return self._visible((entity, kind | built.pop(entity, 0)) for entity, kind in added.items()) | built
        return built

    def entities_with_word(self, form: str) -> dict[int, int]:
        """The best-known few whose title starts, and the best-known few whose title ends, with this word."""
        return self.entities_of_form(WORD_MARK + form)

    def without(self, entities: Iterable[int]) -> KnowledgeBase:
        """A view in which `entities` cannot be found."""
        view = copy.copy(self)
        view.hidden = self.hidden.union(entities)
        view.hidden_nodes = self.nodes_only_of(view.hidden)
        return view

    def nodes_only_of(self, entities: Iterable[int]) -> np.ndarray:
        visible = ~np.isin(self.name_entities.values, list(entities))
        return self.trie.nodes_only_of(np.flatnonzero(~np.logical_or.reduceat(visible, self.name_entities.start[:-1])))

    def summary(self) -> dict[str, Any]:
        counts = {key: self.manifest[key] for key in ("names", "redirects", "statements")}
        return {
            "folder": str(self.folder),
            "entities": len(self) - len(self.hidden),
            "added": len(self) - self.built,
            "removed": len(self.hidden),
            **counts,
            "descriptions": len(self.described()),
            "popularity": self.manifest["popularity"],
            "tokenizer": self.manifest["tokenizer"]["name"],
            "bytes": sum(self.manifest["files"].values()),
            "version": self.manifest["version"],
        }

    def check_tokenizer(self, fingerprint: str, backbone: str) -> None:
        tokenizer = self.manifest["tokenizer"]
        if tokenizer["fingerprint"] != fingerprint or not tokenizer["leading_space"]:
            raise GenelError(
                f"{self.folder}: built for the tokenizer of {tokenizer['name']}, not that of {backbone}; "
                f"rebuild it with `genel build-kb --tokenizer {backbone}`"
            )

    def _visible(self, pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
        return {entity: kind for entity, kind in pairs if entity not in self.hidden} if self.hidden else dict(pairs)

    def _reference(self, kind: str, entity: int) -> str | None:
        if own := getattr(self.changes.of_entity.get(entity), kind, None):
            return str(own)
        return self._references[kind].of(entity) if kind in self._references else None
