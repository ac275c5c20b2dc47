"""Results in the terminal. Nothing in a user's text is taken for markup or for a control sequence."""

import re
from collections.abc import Iterable, Sequence
from textwrap import shorten

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from genel.documents import Link
from genel.kb.titles import NOT_FOUND, web_address
from genel.runtime.progress import console

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_DESCRIBED = 60  # characters


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str | None]]) -> None:
    table = Table(*(Column(name, overflow="fold") for name in columns), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(_CONTROLS.sub("", cell or "") for cell in row))
    _console().print(table)


def print_links(text: str, links: Sequence[Link]) -> None:
    """A row for each link. A column that no link fills is left out."""
    runners_up = (next((each for each in link.alternatives if each.title != link.title), None) for link in links)
    columns: dict[str, list[str | None]] = {
        "Mention": [" ".join(text[link.start : link.end].split()) for link in links],
        "Entity": [link.title or NOT_FOUND for link in links],
        "KB": [link.title and link.kb for link in links],
        "Score": [f"{link.score:.2f}" for link in links],
        "Description": [shorten(link.description or "", _DESCRIBED, placeholder="…") for link in links],
        "URL": [web_address(link.title, link.url) for link in links],
        "Runner-up": [f"{each.title} ({each.score:.2f})" if each else None for each in runners_up],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    print_table(list(filled), zip(*filled.values()))
    if any(link.score and not link.title for link in links):
        console.print(f"{NOT_FOUND} has the score of its best candidate, which is under the --threshold.")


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
    output = Console(markup=False, emoji=False, highlight=False)
    output.width = output.width if output.is_terminal else 1000  # a pipe gets each row on one line
    return output
