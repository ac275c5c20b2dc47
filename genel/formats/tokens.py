"""Documents from a table with a token in each row, which the competition's CSV and AIDA's TSV both are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.formats.labels import labelled

DOCUMENT_START = "-DOCSTART-"
_NOT_ASKED = "--NME--"
_ASKED = "?"


@dataclass(slots=True)
class TokenRow:
    row: int  # in the file
    id: int
    token: str  # empty at the end of a sentence
    tag: str
    url: str


def read_documents(path: Path, rows: Iterable[TokenRow]) -> Iterator[Document]:
    pending: dict[int, TokenRow] = {}
    for row in rows:
        if row.token.startswith(DOCUMENT_START) and pending:
            yield _document(path, list(pending.values()))
            pending = {}
        if pending.setdefault(row.id, row) is not row:
            raise GenelError.at(path, row.row, f"id {row.id} is given twice")
    if pending:
        yield _document(path, list(pending.values()))


def _document(path: Path, rows: list[TokenRow]) -> Document:
    """Tokens are joined by spaces, and sentences by line feeds."""
    first = rows[0]
    headed = first.token.startswith(DOCUMENT_START)
    name = first.token.removeprefix(DOCUMENT_START).strip().removeprefix("(").removesuffix(")") if headed else ""
    pieces: list[str] = []
    mentions: list[Mention] = []
    length, gap = 0, ""
    opener: TokenRow | None = None  # the B row of the mention being read
    for row in rows[headed:]:
        tag = row.tag.upper().partition("-")[0]
        if not row.token and not tag:
            gap = "\n" if pieces else ""
            continue
        pieces += gap, row.token
        start = length + len(gap)
        length, gap = start + len(row.token), " "
        if tag == "B":
            opener = row
            if row.url.upper() != _NOT_ASKED:
                if not row.token:
                    raise GenelError.at(path, row.row, "a mention starts on a row with no token")
                mention = Mention(start, length, rows=(row.id,))
                mentions.append(mention if row.url in ("", _ASKED) else labelled(mention, row.url))
        elif tag == "I":
            if opener is None:
                raise GenelError.at(path, row.row, "tag I follows no B; a mention starts with B")
            if opener.url.upper() != _NOT_ASKED:
                mention = mentions[-1]
                mentions[-1] = replace(mention, end=length, rows=mention.rows + ((row.id,) if row.url else ()))
        elif tag not in ("", "O"):
            raise GenelError.at(path, row.row, f"unknown tag {row.tag!r}; use B, I or nothing")
        elif row.url and row.url.upper() != _NOT_ASKED:
            raise GenelError.at(path, row.row, f"{row.url!r} stands on a row with no tag; tag the mention B")
        else:
            opener = None
    try:
        return Document(name or str(first.id), "".join(pieces), tuple(mentions), tuple(row.id for row in rows))
    except GenelError as error:
        raise GenelError.at(path, first.row, error) from None
