"""The competition's CSV files: a table of tokens in, a submission out."""

import csv
from collections.abc import Iterable, Iterator
from itertools import count, zip_longest
from pathlib import Path
from typing import TextIO

from genel.documents import Document, LinkedDocument
from genel.errors import GenelError
from genel.formats.cells import as_text
from genel.formats.labels import entity_or_none, identifier
from genel.formats.text import extension, find_header, read_table
from genel.formats.tokens import TokenRow, read_documents
from genel.kb.titles import NOT_FOUND


def read(path: Path) -> Iterator[Document]:
    table = read_table(path, ("id", "token", "entity_tag", "wiki_url"), one_line=True)
    return read_documents(path, (TokenRow(row, _id(path, row, id), *cells) for row, (id, *cells) in table))


def is_submission(path: Path) -> bool:
    """A table of tokens that has lost one of its columns is none, so that reading it names that column."""
    return extension(path) == ".csv" and not {"token", "entity_tag"} & {*find_header(path, ("id", "wiki_url")).columns}


def read_submission(path: Path) -> dict[int, str | None]:
    """The URL of each id of a submission or a solution; None where it gives none."""
    urls: dict[int, str | None] = {}
    for row, (cell, url) in read_table(path, ("id", "wiki_url"), one_line=True):
        if (id := _id(path, row, cell)) in urls:
            raise GenelError.at(path, row, f"id {id} is given twice")
        urls[id] = None if url == "?" else entity_or_none(url[1:] if as_text(url[1:]) == url else url)
    return urls


def write(results: Iterable[LinkedDocument], file: TextIO) -> None:
    """A row for every id of the input. Where the input has no ids, its mentions are numbered from 0."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(("id", "wiki_url"))
    numbers = count()
    for result in results:
        urls = dict.fromkeys(result.document.rows, NOT_FOUND)
        for link, rows in zip_longest(result.links, (mention.rows for mention in result.document.mentions)):
            urls.update(dict.fromkeys(rows or (next(numbers),), as_text(identifier(link) or NOT_FOUND)))
        writer.writerows(urls.items())


def _id(path: Path, row: int, cell: str) -> int:
    try:
        return int(cell.removesuffix(".0"))
    except ValueError:
        raise GenelError.at(path, row, f"id {cell!r} is not a whole number") from None
