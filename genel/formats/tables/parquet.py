"""Parquet. From one such file to another, the columns stay in Arrow and so keep their types exactly."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from itertools import batched, islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from genel.errors import GenelError, first_line
from genel.formats.tables.columns import Added
from genel.formats.tables.table import Table
from genel.formats.tables.values import plain, spelled

_BATCH = 4096  # rows
_NUMBERS = {"link_start": pa.int64(), "link_end": pa.int64(), "link_score": pa.float64()}
_ADDED = pa.schema([(name, _NUMBERS.get(name, pa.string())) for name in Added._fields])
_TYPES = {  # of a column, by those of its cells
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({date}): pa.date32(),
    frozenset({datetime}): pa.timestamp("us"),
    frozenset({time}): pa.time64("us"),
    frozenset({timedelta}): pa.duration("us"),
}


class ParquetTable(Table):
    def __init__(self, path: Path, column: str | None) -> None:
        with _reading(path):
            self.schema = pq.read_schema(path)
        super().__init__(path, self.schema.names, column)

    def batches(self) -> Iterator[pa.RecordBatch]:
        with _reading(self.path), pq.ParquetFile(self.path, buffer_size=2**20, pre_buffer=False) as file:
            yield from file.iter_batches(_BATCH, use_threads=False)

    def rows(self) -> Iterator[tuple[int, list[Any]]]:
        with _reading(self.path):
            rows = (list(row) for batch in self.batches() for row in zip(*map(_values, batch.columns)))
            yield from enumerate(rows, 1)


def write_parquet(table: Table, added: Iterator[list[Added]], file: BinaryIO) -> None:
    own = table.schema if isinstance(table, ParquetTable) else _schema(table)
    schema = pa.schema([*own, *map(_ADDED.field, table.added)], own.metadata)
    with pq.ParquetWriter(file, schema) as writer:
        for batch in table.batches() if isinstance(table, ParquetTable) else _batches(table, own):
            pairs = ((row, link) for row, links in enumerate(islice(added, len(batch))) for link in links)
            for part in batched(pairs, _BATCH, strict=False):
                rows, links = zip(*part)
                writer.write(pa.record_batch([*_take(batch, rows).columns, *added_arrays(links, table.added)], schema))


def added_arrays(links: Sequence[Added], columns: Sequence[str]) -> list[pa.Array]:
    return [pa.array([getattr(link, name) for link in links], _ADDED.field(name).type) for name in columns]


def _take(batch: pa.RecordBatch, rows: tuple[int, ...]) -> pa.RecordBatch:
    """By slices, since Arrow's own `take` lacks some types, such as string views."""
    return batch if rows == tuple(range(len(batch))) else pa.concat_batches([batch.slice(row, 1) for row in rows])


def _schema(table: Table) -> pa.Schema:
    """A column of mixed kinds is text. One whose name is empty or taken gets its number, as Parquet's readers need."""
    kinds: list[set[type]] = [set() for _ in table.columns]
    for _, cells in table.rows():
        for own, value in zip(kinds, map(plain, cells)):
            if value is not None:
                own.add(str if isinstance(value, int) and abs(value) > 2**53 else type(value))
    types: dict[str, pa.DataType] = {}
    for number, (name, own) in enumerate(zip(table.columns, kinds), 1):
        while not name or name in types:
            name = f"{name or 'column'}_{number}"
        types[name] = _TYPES.get(frozenset(own), pa.string())
    return pa.schema(types)


def _batches(table: Table, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for rows in batched((cells for _, cells in table.rows()), _BATCH, strict=False):
        yield pa.record_batch(list(map(_array, zip(*rows), schema.types)), schema)


def _array(cells: tuple[Any, ...], kind: pa.DataType) -> pa.Array:
    convert = spelled if kind == pa.string() else plain
    return pa.array([None if cell is None else convert(cell) for cell in cells], kind)


def _values(column: pa.Array) -> list[Any]:
    if column.type == pa.float32():  # or 0.1 would come out as 0.10000000149
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except GenelError:
        raise
    except (pa.ArrowException, OSError, OverflowError, ValueError) as error:
        raise GenelError(f"{path}: cannot be read as Parquet ({first_line(error)})") from None
