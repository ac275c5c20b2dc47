"""Results in the terminal. Nothing in a user's text is taken for markup or for a control sequence."""

import re
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from genel.documents import Link

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str | None]]) -> None:
    table = Table(*(Column(name, overflow="fold") for name in columns), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(_CONTROLS.sub("", cell or "") for cell in row))
    _console().print(table)


def print_marked(text: str, links: Iterable[Link]) -> None:
    """`[Paris → Paris, Texas]`, for links that do not overlap."""
    marked, done = Text(), 0
    for link in links:
        pieces = (text[done : link.start], "[", text[link.start : link.end], f" → {link.title or '?'}", "]")
        for piece, style in zip(pieces, ("", "dim", "bold", "cyan", "dim")):
            marked.append(_CONTROLS.sub("", piece), style)
        done = link.end
    _console().print(marked.append(_CONTROLS.sub("", text[done:])), soft_wrap=True, end="\n\n")


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 1000  # a pipe gets each row on one line
    return console
