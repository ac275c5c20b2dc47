"""Reads a user's own entities from a table, JSON or JSON Lines."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from genel.errors import GenelError
from genel.formats.fields import field
from genel.formats.text import extension, find_header, has_columns, read_lines, read_records, read_table
from genel.kb.titles import normalise, unqualified
from genel.runtime.progress import console
from trie_build.columns import TEXT
from trie_build.sources import MAX_NAME_LENGTH, Sources

# What a field may be called. Of two columns for one field, the earlier name here counts; every column of aliases does.
_FIELDS = {
    "id": ("id",),
    "title": ("title", "name", "label"),
    "description": ("description", "desc", "definition", "summary"),
    "url": ("url", "uri", "link"),
    "popularity": ("popularity",),
}
_ALIASES = re.compile(r"(alias(es)?|synonyms?|aka|(alt|alternate|alternative|other)_?(name|label)s?)[_.]?\d*")
_JSON = (".json", ".jsonl", ".ndjson")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    title: str
    aliases: list[str]
    description: str
    url: str
    popularity: float


def holds_entities(path: Path) -> bool:
    return extension(path) in (*_JSON, ".csv", ".tsv") or _title_column(path) is not None


def read_entries(path: Path) -> list[Entry]:
    """A row that is given twice counts once. Two that share only an id or a URL are refused."""
    entries: dict[str, dict[str, Entry]] = {"id": {}, "url": {}}
    unread: dict[str, None] = {}

    def parse(record: object, _: int = 0) -> None:
        if not isinstance(record, Mapping):
            raise GenelError(f'expected an object with "id" and "title", not {record!r:.40}')
        fields = _fields_of(tuple(record))
        unread.update(dict.fromkeys(key for key in record if key not in fields))
        entry = _entry(record, fields)
        for key, earlier in entries.items():
            if (value := getattr(entry, key)) and earlier.setdefault(value, entry) != entry:
                raise GenelError(f"the {key} {value!r} is given to two entities")

    records = _json_list(path) if extension(path) in _JSON else _rows(path)
    if records is None:
        list(read_records(path, parse))
    for place, record in records or ():
        try:
            parse(record)
        except GenelError as error:
            raise GenelError(f"{path}, {place}: {error}") from None
    if not entries["id"]:
        raise GenelError(f"{path}: holds no entities")
    if unread:
        console.print(f"{path}: left out {', '.join(map(repr, unread))}; genel reads {', '.join(_FIELDS)} and aliases")
    return list(entries["id"].values())


def read_sources(path: Path) -> Sources:
    entries = read_entries(path)
    popularity = np.array([entry.popularity for entry in entries])
    return Sources(
        titles=pa.array([entry.title for entry in entries], TEXT),
        labels=pa.array([unqualified(entry.title) for entry in entries], TEXT),
        descriptions=pa.array([entry.description for entry in entries], TEXT),
        popularity=popularity if popularity.any() else None,
        aliases=pa.array([alias for entry in entries for alias in entry.aliases], TEXT),
        alias_items=np.repeat(np.arange(len(entries)), [len(entry.aliases) for entry in entries]),
        references={kind: pa.array([getattr(entry, kind) for entry in entries], TEXT) for kind in ("id", "url")},
        own=True,
    )


def _title_column(path: Path) -> str | None:
    return next((name for name in _FIELDS["title"] if has_columns(path, ("id", name))), None)


def _rows(path: Path) -> Iterator[tuple[str, object]]:
    header = tuple(filter(None, find_header(path, ("id", _title_column(path) or "title")).columns))
    columns = list(_fields_of(header))
    for row, cells in read_table(path, columns):
        yield f"row {row}", dict.fromkeys(header) | dict(zip(columns, cells))


def _json_list(path: Path) -> Iterator[tuple[str, object]] | None:
    """The objects of a list, which may stand under a key. None for a file with one on each line."""
    if extension(path) != ".json":
        return None
    try:
        whole = json.loads("".join(read_lines(path)))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        raise GenelError.at(path, error.lineno, f"not JSON ({error.msg}, column {error.colno})") from None
    if isinstance(whole, dict) and "id" not in _fields_of(tuple(whole)).values():
        lists = [each for each in whole.values() if isinstance(each, list)]
        whole = lists[0] if len(lists) == 1 else None
    if not isinstance(whole, list | dict):
        raise GenelError(f'{path}: expected one list of objects, each with "id" and "title"')
    return ((f"entity {n}", record) for n, record in enumerate(whole if isinstance(whole, list) else [whole], 1))


@lru_cache(100)
def _fields_of(keys: tuple[str, ...]) -> dict[str, str]:
    """The field that each key gives, if it gives one."""
    names = {"_".join(key.lower().split()): key for key in keys}
    fields = {key: "aliases" for name, key in names.items() if _ALIASES.fullmatch(name)}
    for own, spellings in _FIELDS.items():
        fields.update([(names[name], own) for name in spellings if name in names][:1])
    return fields


def _entry(given: Mapping[str, Any], fields: Mapping[str, str]) -> Entry:
    record = {own: given[key] for key, own in fields.items()}
    id = str(field(record, "id", str | int, "a string")).strip()
    title = normalise(field(record, "title", str, "a string"))
    description, url = ((field(record, key, str | None, "a string") or "").strip() for key in ("description", "url"))
    cells = (field(given, key, str | list | None, "a list of names") for key in fields if fields[key] == "aliases")
    aliases = list(dict.fromkeys(name for cell in cells for name in _aliases(cell)))
    if found := _UNSTORABLE.search("".join([id, title, description, url, *aliases])):
        raise GenelError(f"{found[0]!r} is no character; export the file again as UTF-8")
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
    return list(filter(None, (normalise(str(name)) for name in names)))
