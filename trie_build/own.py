"""Reads a user's own entities from CSV or JSON Lines."""

import ast
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from genel.errors import GenelError
from genel.formats.fields import field
from genel.formats.text import extension, find_header, has_columns, read_records, read_table
from genel.kb.titles import label_of, tidy
from trie_build.columns import TEXT
from trie_build.sources import MAX_NAME_LENGTH, Sources

_OPTIONAL = {name: name for name in ("aliases", "description", "url", "popularity")} | {"alias": "aliases"}


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    title: str
    aliases: list[str]
    description: str
    url: str
    popularity: float


def holds_entities(path: Path) -> bool:
    if extension(path) in (".csv", ".tsv"):
        return not has_columns(path, ("wikipedia_title",)) and not has_columns(path, ("item_id",))
    return extension(path) in (".jsonl", ".ndjson")


def read_entries(path: Path) -> list[Entry]:
    """A row that is given twice counts once. Two that share only an id, a title or a URL are refused."""
    entries: list[Entry] = []
    earlier: dict[tuple[str, str], Entry] = {}

    def parse(record: object, _: int) -> None:
        entry = _entry(record)
        if earlier.get(("id", entry.id)) == entry:
            return
        for key in ("id", "title", "url"):
            if (value := getattr(entry, key)) and earlier.setdefault((key, value), entry) is not entry:
                cure = f"; tell them apart, as in {value + ' (film)'!r}" if key == "title" else ""
                raise GenelError(f"the {key} {value!r} is given to two entities{cure}")
        entries.append(entry)

    if extension(path) in (".jsonl", ".ndjson"):
        list(read_records(path, parse))
    else:
        for row, record in _rows(path):
            try:
                parse(record, row)
            except GenelError as error:
                raise GenelError.at(path, row, error) from None
    if not entries:
        raise GenelError(f"{path}: holds no entities")
    return entries


def read_sources(path: Path) -> Sources:
    entries = read_entries(path)
    popularity = np.array([entry.popularity for entry in entries])
    return Sources(
        titles=pa.array([entry.title for entry in entries], TEXT),
        labels=pa.array([label_of(entry.title) for entry in entries], TEXT),
        descriptions=pa.array([entry.description for entry in entries], TEXT),
        popularity=popularity if popularity.any() else None,
        aliases=pa.array([alias for entry in entries for alias in entry.aliases], TEXT),
        alias_items=np.repeat(np.arange(len(entries)), [len(entry.aliases) for entry in entries]),
        references={kind: pa.array([getattr(entry, kind) for entry in entries], TEXT) for kind in ("id", "url")},
    )


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    columns = ["id", "title", *(name for name in find_header(path, ("id", "title")).columns if name in _OPTIONAL)]
    return ((row, dict(zip(columns, cells))) for row, cells in read_table(path, columns))


def _entry(record: object) -> Entry:
    if isinstance(record, Mapping):
        record = {_OPTIONAL.get(key.lower(), key.lower()): value for key, value in record.items()}
    id, title = str(field(record, "id", str | int, "a string")).strip(), tidy(field(record, "title", str, "a string"))
    description, url = ((field(record, key, str | None, "a string") or "").strip() for key in ("description", "url"))
    aliases = _aliases(field(record, "aliases", str | list | None, "a list of names"))
    if not id or not title:
        raise GenelError("an entity needs an id and a title")
    if url.startswith(("=", "+", "-", "@")):  # which a spreadsheet would run, from a submission
        raise GenelError(f"{url[:40]!r} is no URL")
    if max(map(len, (title, *aliases))) > MAX_NAME_LENGTH:
        raise GenelError(f"a name has over {MAX_NAME_LENGTH} characters; check its quotes")
    popularity = math.nan
    with suppress(ValueError):
        popularity = float(field(record, "popularity", str | int | float | None, "a number") or 0)
    if not math.isfinite(popularity):
        raise GenelError("the popularity is not a plain number such as 1234.5")
    return Entry(id, title, aliases, unicodedata.normalize("NFC", description), url, popularity)


def _aliases(cell: str | list[object] | None) -> list[str]:
    """A list, one as pandas writes it into a cell, or names between bars, semicolons or line ends."""
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, SyntaxError):
            cell = list(ast.literal_eval(cell))
    names = re.split(r"[|;\n]", cell) if isinstance(cell, str) else cell or []
    if not all(isinstance(name, str) for name in names):
        raise GenelError('"aliases" must be a list of names')
    return list(dict.fromkeys(filter(None, (tidy(str(name)) for name in names))))
