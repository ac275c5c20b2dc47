"""CSV and TSV. Every cell is text, so none is changed by being read."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from genel.errors import GenelError
from genel.formats.cells import as_text
from genel.formats.tables.table import HEAD, Table, find_header
from genel.formats.tables.values import spelled
from genel.formats.text import read_lines

_SEPARATORS = ",;\t|"


class DelimitedTable(Table):
    def __init__(self, path: Path, column: str | None) -> None:
        csv.field_size_limit(2**31 - 1)
        with closing(read_lines(path)) as lines:  # type: ignore[type-var]
            first = list(islice(lines, HEAD))
        heads = {separator: list(csv.reader(first, delimiter=separator)) or [[]] for separator in _SEPARATORS}
        headers = {separator: find_header(head, column) for separator, head in heads.items()}
        self._separator = max(heads, key=lambda separator: (headers[separator][1], _agreement(heads[separator])))
        header, _ = headers[self._separator]
        names = heads[self._separator][header]
        self._spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])  # as in `id, "a, b"`
        super().__init__(path, next(islice(self._reader(first, strict=False), header, None), []), column, header)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        reader, width, row = self._reader(read_lines(self.path), strict=True), len(self.columns), 1
        try:
            for place, cells in enumerate(reader):
                if place > self.header and ("".join(cells).strip() or len(cells) == width == 1):
                    yield row, cells if len(cells) == width else self._fitted(cells)
                row = reader.line_num + 1
        except csv.Error as error:
            raise GenelError.at(self.path, row, f"{error}; check the row's quotes") from None

    def _reader(self, lines: Iterable[str], strict: bool) -> Any:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=self._spaced, strict=strict)

    def _fitted(self, cells: list[str]) -> list[str]:
        width = len(self.columns)
        if not "".join(cells[width:]).strip():
            return cells[:width] + [""] * (width - len(cells))
        if width == 1:  # a list of names needs no quotes
            return [self._separator.join(cells)]
        raise csv.Error(f"{len(cells)} cells under a header of {width}")


def write_delimited(rows: Iterable[list[Any]], file: TextIO, separator: str) -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerows([as_text(spelled(cell)) for cell in row] for row in rows)


def _agreement(rows: list[list[str]]) -> int:
    """How many rows a separator splits alike."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
