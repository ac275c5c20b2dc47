"""The knowledge base as `build-kb` wrote it, memory-mapped."""

import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from genel.errors import GenelError
from genel.kb.changes import CHANGES, Changes
from genel.kb.entities import EntityTable, Page
from genel.kb.names import Kind, NameIndex
from genel.kb.tables import Tables
from genel.kb.titles import normalise, spellings, wikidata_id
from genel.kb.words import TitleWords
from genel.storage.hub import locate
from genel.storage.integrity import CHECKSUMS
from genel.storage.store import Store

__all__ = ["INDEX", "Kind", "KnowledgeBase", "Page"]

INDEX = Store("index", version=2, command="genel build-kb")


class KnowledgeBase(EntityTable, NameIndex):
    """Built entities are numbered by falling popularity, so every list of them has the best known first."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = locate(folder, INDEX)
        INDEX.read(self.folder, self._map)

    def _map(self, manifest: dict[str, Any], files: Path) -> None:
        self.manifest, self.files = manifest, files
        tables = Tables(files, INDEX.command)
        changes = Changes.read(files / CHANGES) if CHANGES in manifest["files"] else Changes()
        EntityTable.__init__(self, tables, changes, manifest)
        NameIndex.__init__(self, tables, changes)
        self.words: TitleWords | None = None  # an index from before 0.3.0 has none
        if "words.marisa" in manifest["files"]:
            arrays = (tables.array(f"word_{name}") for name in ("rarity", "start", "entity", "second", "rest"))
            self.words = TitleWords(tables.marisa("words"), *arrays)

    def entity(self, reference: str) -> int | None:
        """The entity that a title, a URL or an id leads to, through the redirects. Of namesakes, the first."""
        title = normalise(reference := reference.encode(errors="replace").decode())
        entity = self._titles.entity(title)
        if (entity is None and title not in self.changes.titles) or wikidata_id(title):  # a page may be titled Q30
            if (entity := self.referred_to(reference)) is not None:
                return entity
            title = next(filter(self._has_title, spellings(reference)), title)
            entity = self._titles.entity(title)
        if entity in self.hidden or title in self.changes.titles:
            return next(iter(self.namesakes(title)), self.referred_to(reference))
        return entity

    def referred_to(self, reference: str) -> int | None:
        """The entity that has this id, or this URL of its own."""
        for key in filter(None, (reference.strip(), wikidata_id(reference))):
            for entity in (self.changes.references.get(key), *(each.entity(key) for each in self._references.values())):
                if entity is not None and entity not in self.hidden:
                    return entity
        return None

    def reference(self, entity: int) -> str:
        """A string that leads to this entity alone: its title, or else its id."""
        title = self.title(entity)
        ambiguous = len(self.namesakes(title)) > 1 or wikidata_id(title)
        return (ambiguous and self.id(entity)) or title

    def namesakes(self, title: str, removed: bool = False) -> list[int]:
        """The entities with this very title, never through a redirect. Only a user's own can share one."""
        found = set(self.changes.titles.get(title, ()))
        if (first := self._titles.entity(title)) is not None and self.title(first) == title:
            span = self.name_entities.span(self.title_name(first))
            found.update(self.name_entities.values[span][self.name_kinds[span] & int(Kind.TITLE) > 0].tolist())
        return sorted(found if removed else found - self.hidden)

    def without(self, entities: Iterable[int]) -> KnowledgeBase:
        """A view in which `entities` cannot be found."""
        view = copy.copy(self)
        view.hidden = self.hidden.union(entities)
        view.hidden_nodes = self.nodes_only_of(view.hidden)
        return view

    def summary(self) -> dict[str, Any]:
        counts = {key: self.manifest[key] for key in ("names", "redirects", "statements")}
        return {
            "folder": str(self.folder),
            "entities": len(self) - len(self.hidden),
            "added": len(self) - self.built,
            "removed": len(self.hidden),
            **counts,
            "descriptions": len(self.described()),
            "page_ids": int((self._page_ids > 0).sum()),
            "popularity": self.manifest["popularity"],
            "tokenizer": self.manifest["tokenizer"]["name"],
            "bytes": sum(self.manifest["files"].values()),
            "checksums": (self.files / CHECKSUMS).exists(),
            "version": self.manifest["version"],
        }

    def check_tokenizer(self, fingerprint: str, backbone: str) -> None:
        tokenizer = self.manifest["tokenizer"]
        if tokenizer["fingerprint"] != fingerprint or not tokenizer["leading_space"]:
            raise GenelError(
                f"{self.folder}: built for the tokenizer of {tokenizer['name']}, not that of {backbone}; "
                f"rebuild it with `genel build-kb --tokenizer {backbone}`"
            )

    def _has_title(self, title: str) -> bool:
        return title in self._titles.trie or title in self.changes.titles
