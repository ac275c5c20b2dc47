"""Excel's workbooks, read and written a row at a time."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell

from genel.errors import GenelError, first_line
from genel.formats.cells import as_text
from genel.formats.tables.table import HEAD, Table, find_header
from genel.formats.tables.values import Formatted, spelled
from genel.runtime.progress import console

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767  # of a sheet with its header, and of a cell
_DIGITS = 15  # that a number keeps
_CONTROL = re.compile("[\0-\b\v-\x1f\ufffe\uffff]")  # XML has no place for these, so Excel writes `_x000B_`
_ESCAPED = re.compile("_x(00[01][0-9A-F]|FFF[EF])_")
_CURE = "write a .csv or a .parquet"


class ExcelTable(Table):
    """The sheet that has the column."""

    def __init__(self, path: Path, column: str | None, sheet: str | None) -> None:
        self.path = path
        sheets = self._open(data_only=False).worksheets
        if not (chosen := [each for each in sheets if _is_chosen(each, sheet)]):
            raise GenelError(f"{path}: no sheet {sheet}; its sheets are {_titles(sheets)}")
        heads = {each: [list(map(spelled, row)) for row in islice(self._read(each), HEAD)] or [[]] for each in chosen}
        headers = {each: find_header(head, column) for each, head in heads.items()}
        if len(having := [each for each, (_, found) in headers.items() if found]) > 1:
            raise GenelError(f"{path}: the sheets {_titles(having)} each have a column {column}; pick one with --sheet")
        self._sheet = having[0] if having else max(chosen, key=lambda each: sum(map(any, heads[each])))
        header, _ = headers[self._sheet]
        super().__init__(path, heads[self._sheet][header], column, header)

    def rows(self) -> Iterator[tuple[int, list[Any]]]:
        """The first reading finds the columns that have no header."""
        last = self.header + 1
        for row, cells in islice(enumerate(self._read(self._sheet), 1), last, None):
            if cells:
                self.columns += [""] * (len(cells) - len(self.columns))
                if len(self.columns) == 1:
                    yield from ((empty, [None]) for empty in range(last + 1, row))
                yield row, cells + [None] * (len(self.columns) - len(cells))
                last = row

    def _read(self, sheet: Any) -> Iterator[list[Any]]:
        """Each row, up to its last value. A formula gives its stored result, or its own text if it has none."""
        results, seen = self._results(sheet.title), 0
        with _reading(self.path):
            for row, cells in enumerate(sheet.rows):
                if any(cell.data_type == "f" for cell in cells):
                    stored, seen = next(islice(results, row - seen, None)), row + 1
                    cells = [result if _is_stored(result) else cell for cell, result in zip(cells, stored)]
                values = list(map(_value, cells))
                while values and values[-1] in (None, ""):
                    values.pop()
                yield values

    def _results(self, title: str) -> Iterator[tuple[Any, ...]]:
        """Lazily, since only a sheet with formulas needs this second reading."""
        yield from self._computed[title].rows

    @cached_property
    def _computed(self) -> Workbook:
        return self._open(data_only=True)

    def _open(self, data_only: bool) -> Workbook:
        with _reading(self.path), warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = load_workbook(self.path, read_only=True, data_only=data_only, keep_links=False)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record too few rows
        return book


def check_fits(table: Table) -> None:
    """Refuses, before any linking, a table that a sheet cannot hold."""
    if len(table.columns) + len(table.added) > MAX_COLUMNS:
        raise GenelError(f"{table.path}: a sheet of Excel holds {MAX_COLUMNS:,} columns, the links' too; {_CURE}")
    for count, (row, cells) in enumerate(table.rows(), 1):
        if count >= MAX_ROWS:
            raise GenelError(f"{table.path}: a sheet of Excel holds {MAX_ROWS:,} rows, the header too; {_CURE}")
        if any(len(_escaped(text)) > MAX_CHARACTERS for text in map(spelled, cells) if len(text) > MAX_CHARACTERS // 7):
            raise GenelError.at(table.path, row, f"a cell of Excel holds {MAX_CHARACTERS:,} characters; {_CURE}")


def write_excel(rows: Iterator[list[Any]], file: BinaryIO) -> None:
    """How many links texts have is known only once they are linked, so a full sheet goes on in another."""
    book, header = Workbook(write_only=True), next(rows)
    sheet = book.create_sheet("links")
    sheet.freeze_panes = "A2"
    while True:
        for row in chain([header], islice(rows, MAX_ROWS - 1)):
            sheet.append([_cell(sheet, value) for value in row])
        if (following := next(rows, None)) is None:
            return book.save(file)
        rows, sheet = chain([following], rows), book.create_sheet(f"links {len(book.worksheets) + 1}")
        console.print(f"A sheet holds {MAX_ROWS:,} rows, so the links go on in the sheet {sheet.title!r}")


def _is_chosen(sheet: Any, title: str | None) -> bool:
    return sheet.sheet_state == "visible" if title is None else sheet.title.casefold() == title.casefold()


def _titles(sheets: list[Any]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets)


def _is_stored(result: Any) -> bool:
    return result.value is not None or result.data_type == "str"  # the type that an empty string keeps


def _value(cell: Any) -> Any:
    value = getattr(cell.value, "text", cell.value)  # an array's formula is an object
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
    return value if value is None or cell.number_format == "General" else Formatted(value, cell.number_format)


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, Formatted):
        cell = WriteOnlyCell(sheet, value.value)
        cell.number_format = value.format
        return cell
    if not isinstance(value, str) and _is_native(value):
        return value
    text = _escaped(spelled(value))
    if as_text(text) == text and not text.startswith("#"):
        return text
    cell = WriteOnlyCell(sheet, text)
    cell.data_type, cell.quotePrefix = "s", True  # neither a formula nor an error, even once it is edited
    return cell


def _is_native(value: Any) -> bool:
    """Whether Excel has a type that keeps the value whole."""
    match value:
        case int() | Decimal():
            return len(Decimal(value).as_tuple().digits) <= _DIGITS
        case float():
            return math.isfinite(value)
        case date() | time():
            return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    return value is None or isinstance(value, timedelta)


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda character: f"_x{ord(character[0]):04X}_", text)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except GenelError:
        raise
    except Exception as error:  # openpyxl passes on whatever the archive, the XML or a value in it raises
        cause = f"cannot be read as Excel ({first_line(error)}); save it as .xlsx, with no password"
        raise GenelError(f"{path}: {cause}") from None
