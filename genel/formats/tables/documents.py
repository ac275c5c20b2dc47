"""The document that a row of a table stands for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from genel.formats.tables.table import Table
from genel.formats.tables.values import spelled

_BESIDE = 500  # characters of a row's other cells
_CODE = re.compile(r"[\d@]|://")
_PROSE = 4  # words, with which a cell says more than its number does
_NO_WORDS = frozenset({"", "-", "true", "false", "yes", "no", "null", "none", "nan", "n/a"})

type Passage = tuple[str, int | None, int | None]  # a text, and the span of its mention unless it is raw


@dataclass(frozen=True)
class Texts:
    """Each cell of the column is a raw text."""

    offset = 0

    def passage(self, table: Table, cells: Sequence[Any]) -> Passage | None:
        text = spelled(cells[table.place])
        return (text, None, None) if text.strip() else None


@dataclass(frozen=True)
class Names:
    """Each cell of the column is a mention. It is read as prose would give it: `towns: Paris, Texas, United States`."""

    lead: str

    @classmethod
    def of(cls, context: str | None) -> Names:
        words = " ".join((context or "").split()).rstrip(":. ")
        return cls(f"{words}: " if words else "")

    @property
    def offset(self) -> int:
        """Where the cell starts in its passage."""
        return len(self.lead)

    def passage(self, table: Table, cells: Sequence[Any]) -> Passage | None:
        if not (name := spelled(cells[table.place]).rstrip()):
            return None
        others = (_words(table.columns[place], cell) for place, cell in enumerate(cells) if place != table.place)
        beside = "".join(f", {words}" for words in others if words)[:_BESIDE]
        end = self.offset + len(name)
        return f"{self.lead}{name}{beside}", end - len(name.lstrip()), end


def _words(column: str, cell: Any) -> str:
    """Nothing for an id, an amount, a date or an address, which says little of a name and makes each row differ."""
    words = spelled(cell)[:_BESIDE].split()
    text = " ".join(words)
    if text.lower() in _NO_WORDS:
        return ""
    is_code = _CODE.search(text) and sum(not _CODE.search(word) for word in words) < _PROSE
    return "" if is_code and not (len(text) == 4 and "year" in column.lower()) else text
