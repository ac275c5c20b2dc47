"""CoNLL's columns: a token first and its tag last, in IOB1 or IOB2, with an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import TextIO

from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.formats.text import read_lines
from genel.formats.tokens import DOCUMENT_START

_TAG = re.compile(r"O|([BI])-(.+)", re.IGNORECASE)
_COMMENT = re.compile(r"# ?\w+ = ")
_TOKEN = re.compile(r"(\s*)(\S+)")
_Row = tuple[int, list[str]]


def read(path: Path, strict: bool = True) -> Iterator[Document]:
    """Without -DOCSTART- rows, each sentence is a document. Without a column of tags, the documents are raw.

    Where most mentions start with B, one that starts with I is refused; unless `strict`, it counts, as in seqeval.
    """
    headed = any(line.lstrip().startswith(DOCUMENT_START) for line in read_lines(path))
    rows: list[_Row] = []
    openers: dict[str, list[int]] = {"B": [], "I": []}  # the rows where a mention that follows none of its type starts
    number, width = 0, 0
    for row, line in enumerate(chain(read_lines(path), [DOCUMENT_START]), 1):
        cells = [] if _COMMENT.match(line) else line.split()
        if (cells[0].startswith(DOCUMENT_START) if cells else not headed) and rows:
            yield _document(path, str(number), rows, width, openers)
            rows, number = [], number + 1
        elif cells and not cells[0].startswith(DOCUMENT_START):
            width = width or len(cells)
            rows.append((row, cells))
        elif rows:
            rows.append((row, []))
    if strict and 0 < len(openers["I"]) <= len(openers["B"]):
        raise GenelError.at(
            path, openers["I"][0], "an I tag follows no tag of its type; in IOB2 a mention starts with B"
        )


def write(documents: Iterable[Document], file: TextIO) -> None:
    """Tokens and IOB2 tags. A token ends at white space and at a mention's edge, and a sentence with its line."""
    for document in documents:
        file.write(f"{DOCUMENT_START} O\n\n")
        mentions = sorted(document.mentions, key=lambda mention: mention.start)
        edges = [0, *(edge for mention in mentions for edge in (mention.start, mention.end)), len(document.text)]
        if edges != sorted(edges):
            raise GenelError(f"document {document.id} has mentions that overlap, which CoNLL cannot hold; use .jsonl")
        started = broken = False
        for place, (start, end) in enumerate(pairwise(edges)):
            piece = document.text[start:end]
            for count, (gap, token) in enumerate(_TOKEN.findall(piece)):
                tag = f"{'I' if count else 'B'}-{mentions[place // 2].type}" if place % 2 else "O"
                broken = broken or ("\n" in gap and not (place % 2 and count))
                file.write("\n" * (started and broken) + f"{token} {tag}\n")
                started, broken = True, False
            broken = broken or "\n" in piece[len(piece.rstrip()) :]
        file.write("\n")


def _document(path: Path, id: str, rows: list[_Row], width: int, openers: dict[str, list[int]]) -> Document:
    pieces: list[str] = []
    mentions: list[Mention] = []
    length, gap, previous = 0, "", None
    for row, cells in rows:
        if not cells:
            gap, previous = "\n", None
            continue
        if len(cells) != width:
            raise GenelError.at(path, row, f"{len(cells)} columns, where the first token has {width}")
        if not (tag := _TAG.fullmatch(cells[-1] if width > 1 else "O")):
            raise GenelError.at(path, row, f"{cells[-1]!r} is no tag; the last column must be O, B-TYPE or I-TYPE")
        pieces += gap, cells[0]
        start = length + len(gap)
        length, gap = start + len(cells[0]), " "
        if tag[1] and tag[1].upper() == "I" and tag[2] == previous:
            mentions[-1] = replace(mentions[-1], end=length)
        elif tag[1]:
            mentions.append(Mention(start, length, type=tag[2]))
            if tag[2] != previous:
                openers[tag[1].upper()].append(row)
        previous = tag[2]
    return Document(id, "".join(pieces), tuple(mentions), raw=width == 1, tokenized=True)
