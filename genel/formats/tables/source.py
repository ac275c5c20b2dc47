"""A table's distinct documents, each of which is linked once however many rows have it."""

import pickle
import sqlite3
from array import array
from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from weakref import finalize

from genel.documents import Document, LinkedDocument, Mention
from genel.errors import GenelError
from genel.formats.tables.columns import Added
from genel.formats.tables.documents import Names, Passage, Texts
from genel.formats.tables.table import Table
from genel.storage.checksums import digest

_TABLES = """
CREATE TABLE passages (number INTEGER PRIMARY KEY, hash BLOB UNIQUE, text TEXT, start INTEGER, end INTEGER);
CREATE TABLE links (number INTEGER PRIMARY KEY, pickled BLOB);
"""
_ADD = "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?) RETURNING number"
_NOTHING = 0  # the number of an empty cell's passage


class TableSource:
    """Texts and links wait in a temporary database, so that a row takes four bytes of memory."""

    def __init__(self, table: Table, layout: Texts | Names) -> None:
        self.table, self._layout = table, layout
        self._numbers = array("I")  # of each row's passage, counted from 1 in the order of first appearance
        self._hash = blake2b()
        self._database = sqlite3.connect("", check_same_thread=False)
        finalize(self, self._database.close)
        self._database.executescript(_TABLES)

    def check(self) -> int:
        """Count the distinct documents, which finds a bad row before work starts."""
        for row, cells in self.table.rows():
            passage = self._layout.passage(self.table, cells)
            try:
                self._numbers.append(_NOTHING if passage is None else self._number(passage))
            except GenelError as error:
                raise GenelError.at(self.table.path, row, error) from None
        return max(self._numbers, default=0)

    def __iter__(self) -> Iterator[Document]:
        for number, *passage in self._database.execute("SELECT number, text, start, end FROM passages ORDER BY number"):
            yield _document(number, *passage)

    def fingerprint(self) -> str:
        return digest(self._hash.digest())

    def by_row(self, results: Iterator[LinkedDocument]) -> Iterator[list[Added]]:
        """The links of each row, from those of each distinct document."""
        recall, linked = lru_cache(1024)(self._recall), _NOTHING
        for number in self._numbers:
            if number > linked:
                result, linked = next(results), number
                links = [Added.of(link, result.document.text, self._layout.offset) for link in result.links]
                self._database.execute("INSERT INTO links VALUES (?, ?)", (number, pickle.dumps(links)))
                yield links
            else:
                yield [] if number == _NOTHING else recall(number)

    def _number(self, passage: Passage) -> int:
        hash = blake2b(repr(passage).encode(), digest_size=16).digest()
        if known := self._database.execute("SELECT number FROM passages WHERE hash = ?", (hash,)).fetchone():
            return known[0]
        _document(_NOTHING, *passage)
        self._hash.update(hash)
        return self._database.execute(_ADD, (hash, *passage)).fetchone()[0]

    def _recall(self, number: int) -> list[Added]:
        (pickled,) = self._database.execute("SELECT pickled FROM links WHERE number = ?", (number,)).fetchone()
        return pickle.loads(pickled)


def _document(number: int, text: str, start: int | None, end: int | None) -> Document:
    if start is None or end is None:
        return Document(number, text, raw=True)
    return Document(number, text, (Mention(start, end),))
