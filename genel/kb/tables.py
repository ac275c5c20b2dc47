"""The shapes in which an index stores things, memory-mapped from its files."""

from dataclasses import dataclass
from pathlib import Path

import marisa_trie
import numpy as np

from genel.errors import GenelError


@dataclass(frozen=True)
class Rows:
    """Lists of unequal length, stored end to end."""

    start: np.ndarray  # [rows + 1]
    values: np.ndarray

    def span(self, row: int) -> slice:
        return slice(self.start.item(row), self.start.item(row + 1))

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.span(row)]


@dataclass(frozen=True)
class Strings:
    """Strings that lead to entities, and each entity's own."""

    trie: marisa_trie.Trie
    entity_of_key: np.ndarray
    key_of_entity: np.ndarray  # -1 for one that has none

    def entity(self, text: str) -> int | None:
        key = self.trie.get(text)
        return None if key is None else self.entity_of_key.item(key)

    def of(self, entity: int) -> str | None:
        key = self.key_of_entity.item(entity) if entity < len(self.key_of_entity) else -1
        return None if key < 0 else self.trie.restore_key(key)


@dataclass(frozen=True)
class Tables:
    folder: Path
    command: str  # makes them

    def array(self, name: str) -> np.ndarray:
        path = self.folder / f"{name}.npy"
        try:
            return np.asarray(np.load(path, mmap_mode="c"))  # torch wants arrays that could be written to
        except ValueError:
            raise GenelError(f"{path}: damaged; rerun `{self.command}`") from None

    def marisa(self, name: str) -> marisa_trie.Trie:
        path = self.folder / f"{name}.marisa"
        try:
            return marisa_trie.Trie().mmap(str(path))
        except RuntimeError:
            raise GenelError(f"{path}: damaged; rerun `{self.command}`") from None

    def rows(self, name: str, values: str) -> Rows:
        return Rows(self.array(f"{name}_start"), self.array(values))

    def strings(self, kind: str) -> Strings:
        return Strings(self.marisa(f"{kind}s"), self.array(f"{kind}_entity"), self.array(f"entity_{kind}"))
