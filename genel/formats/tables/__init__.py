"""A user's own table, of texts or of names: CSV, TSV, Parquet or Excel."""

from collections.abc import Iterable
from contextlib import closing
from itertools import combinations, islice
from pathlib import Path

from genel.errors import GenelError
from genel.formats import check_apart
from genel.formats.tables.columns import Added, added_columns, check_free
from genel.formats.tables.table import Table
from genel.formats.text import extension, has_columns, read_lines
from genel.formats.tokens import DOCUMENT_START
from genel.runtime.progress import console
from genel.storage.files import STANDARD, replacing, sweep_drafts
lazy from genel.formats.tables.delimited import DelimitedTable, write_delimited
lazy from genel.formats.tables.excel import ExcelTable, check_fits, write_excel
lazy from genel.formats.tables.parquet import ParquetTable, write_parquet

FORMATS = ("csv", "tsv", "parquet", "xlsx")
_OF_COMPETITION = ("token", "entity_tag", "wiki_url")
_AIDA_WITHIN = 50  # lines


def is_table(path: Path, format: str | None = None) -> bool:
    """Whether the file is a user's table. The competition's CSV and AIDA's TSV are not, even when they are damaged."""
    match format.lower() if format else extension(path).removeprefix("."):
        case "csv":
            return path != STANDARD and not any(has_columns(path, pair) for pair in combinations(_OF_COMPETITION, 2))
        case "tsv":
            with closing(read_lines(path)) as lines:  # type: ignore[type-var]
                return not any(line.lstrip().startswith(DOCUMENT_START) for line in islice(lines, _AIDA_WITHIN))
        case other:
            return other in FORMATS


def open_table(
    path: Path, column: str | None, format: str | None = None, sheet: str | None = None, several_kbs: bool = False
) -> Table:
    """The table that has `column`. Where there is none, the error lists those that there are."""
    if path == STANDARD:
        raise GenelError("a table is read twice, so it cannot come from standard input; name a file")
    format = _choose(path, format or extension(path), "read")
    if not path.is_file():
        raise GenelError(f"{path}: no such file")
    table: Table
    if format == "xlsx":
        table = ExcelTable(path, column, sheet)
    elif sheet is not None:
        raise GenelError(f"{path}: has no sheets; leave out --sheet")
    else:
        table = ParquetTable(path, column) if format == "parquet" else DelimitedTable(path, column)
    table.added = added_columns(several_kbs)
    check_free(table.columns, table.added, path)
    if table.header:
        console.print(f"The header of {path} is in row {table.header + 1}; what stands above it is left out")
    return table


def output_format(table: Table, path: Path, format: str | None = None) -> str:
    """Refuses an output that would harm the table or cannot hold it."""
    check_apart(path, table.path)
    if path.is_dir():
        raise GenelError(f"{path}: is a folder; give the name of a file")
    format = _choose(path, format or ("csv" if path == STANDARD else path.suffix), "write")
    if format == "xlsx" and not isinstance(table, ExcelTable):
        check_fits(table)
    return format


def write_table(table: Table, links: Iterable[list[Added]], path: Path, format: str) -> None:
    """Each row of the table, once for each of its links. The file is written whole, or left as it was."""
    added = (own or [Added()] for own in links)
    sweep_drafts(path)
    with replacing(path) as file:
        match format:
            case "parquet":
                write_parquet(table, added, file.buffer)
            case "xlsx":
                write_excel(table.joined(added), file.buffer)
            case _:
                write_delimited(table.joined(added), file, "\t" if format == "tsv" else ",")


def _choose(path: Path, ending: str, verb: str) -> str:
    if (format := ending.lower().removeprefix(".")) not in FORMATS:
        raise GenelError(f"{path}: cannot {verb} a table of this kind; use .csv, .tsv, .parquet or .xlsx")
    return format
