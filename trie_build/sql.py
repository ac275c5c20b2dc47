"""Reads the rows of a table that mysqldump wrote, fast enough for Wikipedia's."""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from genel.errors import GenelError
from trie_build.columns import TEXT

_BLOCK = 2**24  # bytes
_COLUMN = re.compile(rb"^\s+`(\w+)` ", re.MULTILINE)
# Rows follow the statement on its line, or each on a line of its own.
_ROWS = re.compile(rb"^(?:INSERT INTO `\w+` VALUES ?)?\(([^\r\n]*)", re.MULTILINE)
_BETWEEN = "),("
_ESCAPE = re.compile(rb"\\(.)")
_CONTROLS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"0": b"\0", b"Z": b"\x1a"}
_PARSING = csv.ParseOptions(quote_char="'", double_quote=False, escape_char="\\", newlines_in_values=True)


def read_rows(path: Path, types: Mapping[str, pa.DataType]) -> Iterator[pa.Table]:
    """The named columns, a block of rows at a time. Pass binary ones through `as_text`.

    With a line feed for each `),(` the rows are CSV, which Arrow parses. A dump escapes its own line feeds, so one
    that turns up inside a string stands for a `),(` that was there. Arrow would make a letter of an escaped line
    feed, so escapes are escaped once more, and last until `as_text`.
    """
    converting = csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=["NULL"])
    converting.strings_can_be_null, converting.quoted_strings_can_be_null = True, False
    columns: list[str] = []
    try:
        with io.BufferedReader(pa.input_stream(path)) as file:
            while block := file.read(_BLOCK) + file.readline():
                columns = columns or [name.decode() for name in _COLUMN.findall(block)]
                if missing := [name for name in types if name not in columns]:
                    raise GenelError(f"{path}: no CREATE TABLE statement with the column {missing[0]}")
                lines = _ROWS.findall(block)
                if not all(line.endswith((b"),", b");")) for line in lines):
                    raise pa.ArrowInvalid("a row is cut short")
                if lines:
                    rows = b"\n".join(line[:-2] for line in lines).replace(_BETWEEN.encode(), b"\n")
                    rows = _ESCAPE.sub(rb"\\\\\\\1", rows)
                    yield csv.read_csv(pa.py_buffer(rows), csv.ReadOptions(column_names=columns), _PARSING, converting)
    except (OSError, pa.ArrowInvalid) as error:
        raise GenelError(f"{path}: damaged ({str(error)[:100]}); download it again") from None
    if not columns:
        raise GenelError(f"{path}: is empty; download it again")


def as_text(column: pa.ChunkedArray) -> pa.Array:
    """MediaWiki cuts some values by bytes, in the middle of a character."""
    restored = pc.replace_substring(column, "\n", _BETWEEN).combine_chunks()
    cells = (cell or b"" for cell in restored.to_pylist())
    return pa.array([(_unescape(cell) if b"\\" in cell else cell).decode(errors="ignore") for cell in cells], TEXT)


def _unescape(cell: bytes) -> bytes:
    return _ESCAPE.sub(lambda escape: _CONTROLS.get(escape[1], escape[1]), cell)
