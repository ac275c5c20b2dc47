"""The columns that a user names, and those that linking adds."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from genel.documents import Link
from genel.errors import GenelError

_LISTED = 60  # columns


class Added(NamedTuple):
    """The cells that a link adds to its row. All are empty for a row with no mention."""

    link_text: str | None = None
    link_start: int | None = None
    link_end: int | None = None
    link_title: str | None = None
    link_url: str | None = None
    link_id: str | None = None
    link_score: float | None = None
    link_description: str | None = None
    link_kb: str | None = None

    @classmethod
    def of(cls, link: Link, text: str, offset: int = 0) -> Added:
        """`offset` is where the cell starts in the text that was linked."""
        span = text[link.start : link.end], link.start - offset, link.end - offset
        return cls(*span, link.title, link.url, link.entity_id, link.score, link.description, link.kb)


def added_columns(several_kbs: bool) -> tuple[str, ...]:
    """The first cells of `Added`, or all."""
    return Added._fields if several_kbs else Added._fields[:-1]


def folded(name: object) -> str:
    """`company_name` for ` Company Name`."""
    return "_".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def find_column(columns: Sequence[object], name: str | None, owner: object) -> int:
    """The place of the column. Its case matters only where that tells two apart."""
    if name is None:
        raise GenelError(f"{owner}: name a column with --text-column or --mention-column; {listed(columns)}")
    places = [place for place, column in enumerate(columns) if column == name]
    places = places or [place for place, column in enumerate(columns) if folded(column) == folded(name)]
    if not places:
        raise GenelError(f"{owner}: no column {name}; {listed(columns)}")
    if len(places) > 1:
        raise GenelError(f"{owner}: {len(places)} columns are called {name}; rename all but one")
    return places[0]


def check_free(columns: Iterable[object], added: Sequence[str], owner: object) -> None:
    if taken := [column for column in columns if column in added]:
        raise GenelError(f"{owner}: already has a column {taken[0]}; rename or drop it")


def listed(columns: Sequence[object]) -> str:
    names = [f"{name!r:.60}" for column in columns if (name := " ".join(str(column).split()))]
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return f"its columns are {', '.join(names[:_LISTED])}{more}" if names else "it has no header"
