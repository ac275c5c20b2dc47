"""Reads the competition's tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from genel.errors import GenelError
from genel.formats.text import COMPRESSIONS, extension, find_header, has_columns, read_lines, read_table
from genel.kb.titles import unqualified
from trie_build.columns import TEXT, map_text, places_in
from trie_build.sources import Sources, tidy_names

_NUMBERS = {"popularity": (r"^-?\d*\.?\d+([eE][-+]?\d+)?$", "1234.5"), "page_id": (r"^\d{1,15}(\.0)?$", "1234")}


def holds_items(path: Path) -> bool:
    if extension(path) in (".csv", ".tsv"):
        return has_columns(path, ("wikipedia_title",)) or has_columns(path, ("item_id",))
    return has_columns(path, ("item_id", "wikipedia_title"))


def read_folder(source: Path) -> Sources:
    items_path = _find(source, "wiki_items")
    if items_path is None:
        raise GenelError(f"{source}: holds neither wiki_items.csv nor Wikipedia's page.sql.gz")
    others = (_find(source, name) for name in ("item_aliases", "statements", "enwiki_redirects"))
    return _from_tables(_read_items(items_path), *others)


def read_items(source: Path) -> Sources:
    return _from_tables(_read_items(source))


def _from_tables(
    items: dict[str, pa.Array],
    aliases_path: Path | None = None,
    statements_path: Path | None = None,
    redirects_path: Path | None = None,
) -> Sources:
    titles, ids = items["wikipedia_title"], items["item_id"]
    aliases, alias_items = pa.array([], TEXT), np.empty(0, np.int32)
    statements = np.empty((2, 0), np.int32)
    if aliases_path:
        table = _read_columns(aliases_path, ("item_id", "en_alias"))
        aliases, alias_items = tidy_names(aliases_path, table["en_alias"]), places_in(table["item_id"], ids)
    if statements_path:
        table = _read_columns(statements_path, ("source_item_id", "target_item_id"))
        statements = np.stack([places_in(column, ids) for column in table.values()])
    redirects = _read_redirects(redirects_path) if redirects_path else (pa.array([], TEXT),) * 2
    known_alias, known_statement = alias_items >= 0, (statements >= 0).all(axis=0)
    return Sources(
        titles=titles,
        labels=items["en_label"] if "en_label" in items else map_text(unqualified, titles),
        descriptions=items.get("en_description", pa.repeat(pa.scalar("", TEXT), len(titles))),
        popularity=items["popularity"].to_numpy() if "popularity" in items else None,
        aliases=aliases.filter(known_alias),
        alias_items=alias_items[known_alias],
        redirect_sources=redirects[0],
        redirect_targets=redirects[1],
        statements=statements[:, known_statement],
        page_ids=items["page_id"].to_numpy().astype(np.int64) if "page_id" in items else None,
        skipped={
            "aliases of unknown items": int((~known_alias).sum()),
            "statements about unknown items": int((~known_statement).sum()),
        },
    )


def _find(folder: Path, name: str) -> Path | None:
    spelled = {name + kind + packing for kind in (".csv", ".tsv") for packing in ("", *COMPRESSIONS)}
    found = sorted(path for path in folder.iterdir() if path.name.lower().partition(".")[0] == name)
    usable = [path for path in found if path.name.lower() in spelled]
    if len(usable) > 1:
        raise GenelError(f"{folder}: holds both {usable[0].name} and {usable[1].name}; keep one")
    if found and not usable:
        raise GenelError(f"{found[0]}: cannot read this; use .csv or .tsv, plain or as {', '.join(COMPRESSIONS)}")
    return usable[0] if usable else None


def _read_items(path: Path) -> dict[str, pa.Array]:
    items = _read_columns(path, ("item_id", "wikipedia_title"), ("en_label", "en_description", *_NUMBERS))
    for column in items.keys() & {"wikipedia_title", "en_label"}:
        items[column] = tidy_names(path, items[column])
    for column in [column for column in _NUMBERS if column in items]:
        pattern, example = _NUMBERS[column]
        cells = pc.if_else(pc.equal(items[column], ""), pa.scalar("0", TEXT), items[column])
        bad = pc.invert(pc.match_substring_regex(cells, pattern))
        if pc.any(bad).as_py():
            raise _fault(path, column, cells.filter(bad)[0].as_py(), f"is not a plain number such as {example}")
        items[column] = cells.cast(pa.float64())
    repeated = items["item_id"].to_pandas().duplicated().to_numpy()
    if repeated.any():
        raise _fault(path, "item_id", items["item_id"].filter(repeated)[0].as_py(), "is given to two items")
    return items


def _read_columns(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, pa.Array]:
    """Columns as text, without the rows that are empty."""
    header = find_header(path, required)
    wanted = [*required, *(column for column in optional if column in header.columns)]
    places = [str(header.columns.index(column)) for column in wanted]
    try:
        table = csv.read_csv(
            path,
            csv.ReadOptions(skip_rows=header.row, column_names=[str(place) for place in range(len(header.columns))]),
            csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(header.separator + " \t") else "skip",
            ),
            csv.ConvertOptions(include_columns=places, column_types=dict.fromkeys(places, TEXT)),
        )
        columns = [pc.utf8_trim_whitespace(column).combine_chunks() for column in table.columns]
    except pa.ArrowInvalid, OSError:
        # Arrow refuses short rows, and cannot say in which row a fault lies. The slow reader does both.
        rows = [cells for _, cells in read_table(path, wanted)]
        columns = [pa.array([cells[place] for cells in rows], TEXT) for place in range(len(wanted))]
    filled = np.logical_or.reduce([pc.binary_length(column).to_numpy() > 0 for column in columns])
    return {name: column if filled.all() else column.filter(filled) for name, column in zip(wanted, columns)}


def _read_redirects(path: Path) -> tuple[pa.Array, pa.Array]:
    sources, targets = [], []
    for row, line in enumerate(read_lines(path), 1):
        if line := line.strip():
            source, _, target = line.partition("\t")
            if not target or "\t" in target:
                raise GenelError.at(path, row, "expected a source title, a tab and a target title")
            sources.append(source)
            targets.append(target)
    return tidy_names(path, pa.array(sources, TEXT)), tidy_names(path, pa.array(targets, TEXT))


def _fault(path: Path, column: str, value: str, cause: str) -> GenelError:
    rows = [row for row, (cell,) in read_table(path, (column,)) if cell == value]
    return GenelError.at(path, rows[-1] if rows else 1, f"{column} {value!r} {cause}")
