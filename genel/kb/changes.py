"""Entities that were added to an index, or removed from it, since it was built."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from genel.errors import GenelError

CHANGES = "changes.json"


@dataclass(frozen=True)
class Addition:
    """A new entity, or more about one that the index has. Empty fields say nothing."""

    entity: int
    title: str
    id: str
    url: str
    description: str
    aliases: list[str]
    tokens: list[int]  # of the title, with `</s>`
    forms: dict[str, int]  # of its names, with their kinds


@dataclass
class Changes:
    added: list[Addition] = field(default_factory=list)  # new entities are numbered on from the built ones
    removed: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.of_entity = {each.entity: each for each in self.added}
        self.references = {key: each.entity for each in self.added for key in (each.id, each.url) if key}
        self.forms: dict[str, dict[int, int]] = {}
        self.titles: dict[str, list[int]] = {}
        for each in self.added:
            self.titles.setdefault(each.title, []).append(each.entity)
            for form, kind in each.forms.items():
                self.forms.setdefault(form, {})[each.entity] = kind

    @classmethod
    def read(cls, path: Path) -> Changes:
        try:
            stored = json.loads(path.read_bytes())
            return cls([Addition(**each) for each in stored["added"]], stored["removed"])
        except ValueError, KeyError, TypeError:
            raise GenelError(f"{path}: damaged; copy it again") from None
