"""What an index is built from, whatever kind of file it came in."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genel.errors import GenelError
from genel.kb.titles import tidy
from trie_build.columns import TEXT, map_text

MAX_NAME_LENGTH = 1000
NOTHING = pa.array([], TEXT)


@dataclass(frozen=True)
class Sources:
    """Items are numbered by their row, whatever ids the tables gave them."""

    titles: pa.Array  # [items]
    labels: pa.Array  # [items]
    descriptions: pa.Array  # [items]
    popularity: np.ndarray | None  # [items]
    aliases: pa.Array = field(default_factory=lambda: NOTHING)
    alias_items: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    redirect_sources: pa.Array = field(default_factory=lambda: NOTHING)
    redirect_targets: pa.Array = field(default_factory=lambda: NOTHING)
    statements: np.ndarray = field(default_factory=lambda: np.empty((2, 0), np.int32))  # [2, statements]
    references: dict[str, pa.Array] = field(default_factory=dict)  # each item's "id" and "url"; empty if it has none
    page_ids: np.ndarray | None = None  # [items]; Wikipedia's, and 0 for an item that has none
    own: bool = False  # whether the items are a user's own entities, which may share a title, and not Wikipedia's pages
    skipped: dict[str, int] = field(default_factory=dict)  # rows that could not be used, by cause


def tidy_names(path: Path, column: pa.Array) -> pa.Array:
    too_long = pc.greater(pc.utf8_length(column), MAX_NAME_LENGTH)
    if pc.any(too_long).as_py():
        name = column.filter(too_long)[0].as_py()
        raise GenelError(f"{path}: the name {name[:40]!r}… has over {MAX_NAME_LENGTH} characters; check its quotes")
    untidy = pc.match_substring_regex(column, r"[^ -^`-~]|^ | $|  ")
    return pc.replace_with_mask(column, untidy, map_text(tidy, column.filter(untidy)))
