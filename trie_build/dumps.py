"""Makes the sources of an index from Wikipedia's page, redirect and page_props dumps."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genel.errors import GenelError
from genel.kb.titles import unqualified
from genel.runtime.progress import console
from trie_build.columns import TEXT, map_text, mask, places_in
from trie_build.sources import NOTHING, Sources, tidy_names
from trie_build.sql import as_text, read_rows

TABLES = ("page", "redirect", "page_props")
_DUMP = re.compile(r"(?P<run>.*-|)(?P<table>page|redirect|page_props)\.sql(\.gz|\.bz2|\.zst)?")
_ARTICLES = 0  # their namespace
_ID, _DESCRIPTION, _DISAMBIGUATION = "wikibase_item", "wikibase-shortdesc", "disambiguation"
_NUMBER, _BYTES = pa.int64(), pa.large_binary()


def holds_dumps(folder: Path) -> bool:
    return any(_DUMP.fullmatch(path.name) for path in folder.iterdir())


def read_folder(folder: Path) -> Sources:
    paths = _find(folder)
    console.print(f"Reading {paths['page']}")
    pages = _read_pages(paths["page"])
    is_redirect = mask(pc.equal(pages["redirects"], 1))
    articles = pages.filter(~is_redirect)
    ids, titles = articles["id"].combine_chunks(), articles["title"].combine_chunks()
    console.print(f"Reading {paths['redirect']}")
    sources, targets = _read_redirects(paths["redirect"], pages.filter(is_redirect))
    console.print(f"Reading {paths['page_props']}")
    properties = _read_properties(paths["page_props"], ids)
    listing = pa.scalar("Wikimedia disambiguation page", TEXT)
    descriptions = pc.if_else(properties[_DISAMBIGUATION].is_valid(), listing, properties[_DESCRIPTION].fill_null(""))
    # These dumps count neither views nor links. Well-known subjects have long articles and many redirects.
    redirects = np.bincount(places_in(targets, titles) + 1, minlength=len(titles) + 1)[1:]
    return Sources(
        titles=titles,
        labels=map_text(unqualified, titles),
        descriptions=descriptions,
        popularity=articles["bytes"].to_numpy() * (1.0 + redirects),
        redirect_sources=sources,
        redirect_targets=targets,
        references={"id": properties[_ID].fill_null("")},
        page_ids=ids.to_numpy(),
    )


def _find(folder: Path) -> dict[str, Path]:
    found = [(match, path) for path in sorted(folder.iterdir()) if (match := _DUMP.fullmatch(path.name))]
    if len(runs := sorted({match["run"].rstrip("-") for match, _ in found})) > 1:
        raise GenelError(f"{folder}: holds dumps of both {runs[0]} and {runs[1]}; keep those of one")
    paths = {match["table"]: path for match, path in found}
    if missing := [table for table in TABLES if table not in paths]:
        raise GenelError(f"{folder}: lacks the dump {found[0][0]['run']}{missing[0]}.sql.gz")
    return paths


def _titles(path: Path, column: pa.ChunkedArray) -> pa.Array:
    return tidy_names(path, pc.replace_substring(as_text(column), "_", " "))


def _read_pages(path: Path) -> pa.Table:
    numbers = dict.fromkeys(("page_id", "page_is_redirect", "page_len", "page_namespace"), _NUMBER)
    parts = []
    for rows in read_rows(path, numbers | {"page_title": _BYTES}):
        rows = rows.filter(pc.equal(rows["page_namespace"], _ARTICLES))
        columns = [*rows.columns[:3], _titles(path, rows["page_title"])]
        parts.append(pa.table(columns, ["id", "redirects", "bytes", "title"]))
    if not parts:
        raise GenelError(f"{path}: holds no pages")
    return pa.concat_tables(parts)


def _read_redirects(path: Path, pages: pa.Table) -> tuple[pa.Array, pa.Array]:
    """Those from one article's title to another's. One that leads to a section leads to its article."""
    types = {"rd_from": _NUMBER, "rd_namespace": _NUMBER, "rd_title": _BYTES, "rd_interwiki": _BYTES}
    ids, targets = [pa.array([], _NUMBER)], [NOTHING]
    for rows in read_rows(path, types):
        local = pc.equal(rows["rd_interwiki"].fill_null(b""), b"")
        rows = rows.filter(pc.and_(local, pc.equal(rows["rd_namespace"], _ARTICLES)))
        ids.append(rows["rd_from"].combine_chunks())
        targets.append(_titles(path, rows["rd_title"]))
    places = places_in(pa.concat_arrays(ids), pages["id"].combine_chunks())
    return pages["title"].combine_chunks().take(places[places >= 0]), pa.concat_arrays(targets).filter(places >= 0)


def _read_properties(path: Path, articles: pa.Array) -> dict[str, pa.Array]:
    """Each property's value for each article; null where it has none."""
    ids = {name: [pa.array([], _NUMBER)] for name in (_ID, _DESCRIPTION, _DISAMBIGUATION)}
    values = {name: [NOTHING] for name in ids}
    for rows in read_rows(path, {"pp_page": _NUMBER, "pp_propname": _BYTES, "pp_value": _BYTES}):
        for name in ids:
            own = rows.filter(pc.equal(rows["pp_propname"], name.encode()))
            ids[name].append(own["pp_page"].combine_chunks())
            values[name].append(as_text(own["pp_value"]))
    places = {name: pc.index_in(articles, value_set=pa.concat_arrays(ids[name])) for name in ids}
    return {name: pa.concat_arrays(values[name]).take(places[name]) for name in ids}
