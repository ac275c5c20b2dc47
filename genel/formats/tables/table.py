"""What tables of every format have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median_low
from typing import Any

from genel.formats.tables.columns import Added, added_columns, find_column, folded

HEAD = 200  # the rows among which a header is looked for


class Table(ABC):
    """A file that can be read again and again."""

    added = added_columns(several_kbs=False)

    def __init__(self, path: Path, columns: list[str], column: str | None, header: int = 0) -> None:
        self.path, self.columns, self.header = path, columns, header  # the number of rows above the header
        self.place = find_column(columns, column, path)  # of the column to link

    @abstractmethod
    def rows(self) -> Iterator[tuple[int, list[Any]]]:
        """The number of each row in the file, and its cell in each column."""

    def joined(self, added: Iterable[list[Added]]) -> Iterator[list[Any]]:
        """The header, then each row beside each of its links."""
        yield [*self.columns, *self.added]
        for (_, cells), own in zip(self.rows(), added, strict=True):
            yield from ([*cells, *link[: len(self.added)]] for link in own)


def find_header(head: Sequence[Sequence[str]], column: str | None) -> tuple[int, bool]:
    """The place of the header among a file's first rows, and whether it has the column.

    A title or a note may stand above it. A row under one that is as full is data, even if a cell spells the column.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    usual = median_low([count for count in filled if count] or [0])
    matches, above = [], 0
    for place, (row, count) in enumerate(zip(head, filled)):
        if column and (above < count or above == 1) and folded(column) in map(folded, row):
            matches.append(place)
        above = max(above, count) if count else 0
    full = [place for place, count in enumerate(filled) if count >= min(usual, 2)]
    if matches:
        return next((place for place in matches if place in full), matches[0]), True
    return next((place for place in full if 2 * filled[place] > usual), 0), False
