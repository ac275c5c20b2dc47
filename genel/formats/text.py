"""Lines and tables in text files, plain or compressed."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from genel.errors import GenelError
from genel.storage.files import STANDARD

COMPRESSIONS = (".gz", ".bz2", ".zst", ".lz4")
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # rows
_SYNONYMS = {"entity_label": "entity_tag"}


def extension(path: Path) -> str:
    """`.csv` for `Test.CSV` and for `test.csv.gz`."""
    return (path.with_suffix("") if path.suffix in COMPRESSIONS else path).suffix.lower()


def stem(path: Path) -> str:
    return (path.with_suffix("") if path.suffix in COMPRESSIONS else path).stem


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, with their ends."""
    if path != STANDARD and not path.is_file():
        raise GenelError(f"{path}: no such file")
    stream = sys.stdin.buffer if path == STANDARD else pa.input_stream(path)
    with io.TextIOWrapper(stream, "utf-8-sig", errors="surrogateescape", newline="") as file:
        try:
            for row, line in enumerate(file, 1):
                try:
                    line.encode()
                except UnicodeEncodeError:
                    raise GenelError.at(path, row, "not UTF-8 text; save the file as UTF-8") from None
                yield line
        except OSError as error:
            raise GenelError(f"{path}: {error}") from None


def read_records[T](path: Path, parse: Callable[[object, int], T]) -> Iterator[T]:
    """What `parse` makes of each line of JSON and its number among them."""
    lines = ((row, line) for row, line in enumerate(read_lines(path), 1) if line.strip())
    for number, (row, line) in enumerate(lines):
        try:
            yield parse(json.loads(line), number)
        except json.JSONDecodeError as error:
            cause = f"not JSON ({error.msg}, column {error.colno}); each line holds one whole object"
            raise GenelError.at(path, row, cause) from None
        except (ValueError, RecursionError) as error:  # ours, or the limits of Python's JSON
            raise GenelError.at(path, row, error) from None


def write_record(record: object, file: TextIO) -> None:
    """Half a surrogate pair, in a key of the user's own, goes back as the escape that it came as."""
    file.write(json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace").decode() + "\n")


@dataclass(frozen=True)
class Header:
    row: int  # counted from 1
    separator: str
    columns: list[str]  # in lower case, with underscores


def find_header(path: Path, required: Sequence[str]) -> Header:
    """The first row that has the required columns, whatever its separator and whatever stands above it."""
    nearest = Header(1, ",", [])
    missing = list(required)
    with closing(read_lines(path)) as lines:  # type: ignore[type-var]
        for row, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
                columns = ["_".join(cell.lower().split()) for cell in cells]
                header = Header(row, separator, [_SYNONYMS.get(column, column) for column in columns])
                lacking = [column for column in required if column not in header.columns]
                if not lacking:
                    if twice := [column for column in required if header.columns.count(column) > 1]:
                        raise GenelError.at(path, row, f"two columns are called {twice[0]}; remove one")
                    return header
                if len(lacking) < len(missing):
                    nearest, missing = header, lacking
    raise GenelError.at(path, nearest.row, f"no column {', '.join(missing)}; the header needs {', '.join(required)}")


def has_columns(path: Path, columns: Sequence[str]) -> bool:
    try:
        return bool(find_header(path, columns))
    except GenelError:
        return False


def read_table(path: Path, columns: Sequence[str], one_line: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The number and the named cells of each row that is not empty. Every cell is text.

    Where those cells have only `one_line`, a quote that stands alone is text, and no quote can swallow rows.
    """
    header = find_header(path, columns)
    places = [header.columns.index(column) for column in columns]
    width = len(header.columns)
    lines: Iterator[str] = islice(read_lines(path), header.row, None)
    if one_line:
        bare = re.compile(rf'(?<=[{header.separator}]) *"(?=[{header.separator}])')
        lines = (bare.sub('""""', line) if line.count('"') == 1 else line for line in lines)
    reader = csv.reader(lines, delimiter=header.separator, strict=True, skipinitialspace=True)
    row = header.row
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[width:]):
                raise csv.Error(f"{len(cells)} cells under a header of {width}")
            cells += [""] * (width - len(cells))
            picked = [cells[place].strip() for place in places]
            if one_line and header.row + reader.line_num > row + 1:
                broken = [place for place, cell in enumerate(cells) if "\n" in cell or "\r" in cell]
                if any(place in places or cells[place].count(header.separator) >= width - 1 for place in broken):
                    raise csv.Error("a quote is not closed in its line")
            if any(picked):
                yield row + 1, picked
            row = header.row + reader.line_num
    except csv.Error as error:
        raise GenelError.at(path, row + 1, f"{error}; check the row's quotes") from None
