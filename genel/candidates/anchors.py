"""How often Wikipedia's editors link each name to each title."""

from contextlib import suppress
from dataclasses import dataclass
from operator import ne
from pathlib import Path
from typing import Self

import marisa_trie
import numpy as np
import pyarrow as pa
lazy from pyarrow import compute, parquet

from genel.candidates.rewording import learn_swaps
from genel.errors import GenelError
from genel.kb.index import KnowledgeBase
from genel.kb.tables import Tables
from genel.kb.titles import fold
from genel.storage.cache import cache_folder
from genel.storage.checksums import checksum
from genel.storage.store import Store

ANCHORS_FILE, DESCRIPTIONS_FILE = "anchors.parquet", "descriptions.parquet"  # in a model's folder
SCHEMA = pa.schema({"name": pa.string(), "title": pa.string(), "count": pa.int32()})
_DESCRIPTIONS = pa.schema({"title": pa.string(), "description": pa.string()})
_MOST_TITLES = 30  # of a form
_CACHE = Store("anchors", version=1, command="genel predict")


@dataclass(frozen=True)
class Anchors:
    """Names are folded, so that `Apple` and `apple` are one form; the links in lower case are counted apart too."""

    forms: marisa_trie.Trie
    titles: marisa_trie.Trie
    swaps: marisa_trie.Trie  # of `learn_swaps`
    start: np.ndarray  # [forms + 1]; where each form's pairs start
    title: np.ndarray  # [pairs]; a form's commonest comes first
    counts: np.ndarray  # [pairs, 2]; all the links, and those in lower case
    title_count: np.ndarray  # [titles]

    @classmethod
    def of_table(cls, table: pa.Table) -> Self:
        """The table has the columns of `SCHEMA`. A pair may stand in several rows, whose counts add up."""
        names, row_titles = table["name"].to_pylist(), table["title"].to_pylist()
        row_forms = list(map(fold, names))
        forms, titles = marisa_trie.Trie(row_forms), marisa_trie.Trie(row_titles)
        form = np.fromiter(map(forms.__getitem__, row_forms), np.int64)
        pairs, pair = np.unique(form << 32 | np.fromiter(map(titles.__getitem__, row_titles), np.int64), False, True)
        count, lower = table["count"].to_numpy(), np.fromiter(map(str.islower, names), bool)
        counts = np.column_stack([np.bincount(pair, each) for each in (count, count * lower)]).astype(np.int32)
        order = np.lexsort((-counts[:, 0], pairs >> 32))
        order = order[counts[order, 0] > 0]
        form, title, counts = pairs[order] >> 32, pairs[order].astype(np.int32), counts[order].clip(min=0)
        start = np.searchsorted(form, np.arange(len(forms) + 1)).astype(np.int32)
        title_count = np.bincount(title, counts[:, 0], len(titles)).astype(np.int32)
        swaps = learn_swaps(link for link, n in zip(zip(names, row_titles), count.tolist()) if n > 0 and ne(*link))
        return cls(forms, titles, swaps, start, title, counts, title_count)

    @classmethod
    def of_file(cls, path: Path) -> Self:
        """A Parquet file of such a table. Its tries are built once, and then memory-mapped from the cache."""
        folder = cache_folder("anchors", checksum(path)[:16])
        with suppress(GenelError, OSError):
            tables = Tables(_CACHE.open(folder)[1], _CACHE.command)
            arrays = map(tables.array, ("start", "title", "counts", "title_count"))
            return cls(*map(tables.marisa, ("forms", "titles", "swaps")), *arrays)
        anchors = cls.of_table(read_anchors(path))
        pa.default_memory_pool().release_unused()
        with suppress(GenelError, OSError), _CACHE.writing(folder, {}) as files:  # a failure only costs time
            for name, part in vars(anchors).items():
                if isinstance(part, np.ndarray):
                    np.save(files / f"{name}.npy", part)
                else:
                    part.save(str(files / f"{name}.marisa"))
        return anchors

    @classmethod
    def of_model(cls, files: Path) -> Self | None:
        """None for a linker that was trained without links."""
        return cls.of_file(path) if (path := files / ANCHORS_FILE).exists() else None

    def titles_of(self, form: str) -> dict[str, tuple[int, int]]:
        """The form's commonest titles, each with its count and its count in lower case."""
        if (key := self.forms.get(form)) is None:
            return {}
        first = self.start.item(key)
        span = slice(first, min(self.start.item(key + 1), first + _MOST_TITLES))
        return dict(zip(map(self.titles.restore_key, self.title[span].tolist()), self.counts[span].tolist()))

    def count(self, title: str) -> int:
        """Of the links to this title, under any name."""
        key = self.titles.get(title)
        return 0 if key is None else self.title_count.item(key)


def write_anchors(table: pa.Table, path: Path) -> None:
    """A name that is its own title is stored as null, which shrinks the file."""
    table = table.sort_by([("title", "ascending"), ("name", "ascending")])
    names = compute.if_else(compute.equal(table["name"], table["title"]), None, table["name"])
    _write(table.set_column(0, "name", names), path)


def write_descriptions(table: pa.Table, kb: KnowledgeBase, path: Path) -> None:
    """Those of the anchors' entities, which the built-in KB is made of."""
    titles = sorted(table["title"].unique().to_pylist())
    described = {title: text for title in titles if (text := kb.description(kb.entity(title) or 0))}
    _write(pa.table({"title": [*described], "description": [*described.values()]}, _DESCRIPTIONS), path)


def _write(table: pa.Table, path: Path) -> None:
    """In few pages and with sorted titles sharing their prefixes, since a package must be small."""
    options = {"compression": "zstd", "compression_level": 19, "data_page_size": 2**26, "max_rows_per_page": 2**20}
    parquet.write_table(table, path, use_dictionary=False, column_encoding={"title": "DELTA_BYTE_ARRAY"}, **options)


def read_anchors(path: Path) -> pa.Table:
    try:
        table = parquet.read_table(path)
    except pa.ArrowException:
        raise GenelError(f"{path}: damaged; copy it again") from None
    return table.set_column(0, "name", compute.coalesce(table["name"], table["title"]))
