"""Linked articles for a tagger, to which a link marks a mention whether or not a KB has its entity."""

import json
from pathlib import Path

from genel.documents import Document
from genel.errors import GenelError
from genel.formats import jsonl
from genel.formats.text import extension, read_lines

_HELD_OUT = 0.1  # of each file's articles, at its end


class Articles:
    """One file's articles. Each is parsed when it is drawn, since a run reads only a part of them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = [(row, line) for row, line in enumerate(read_lines(path), 1) if line.strip()]
        self.split = round(len(self._lines) * (1 - _HELD_OUT))
        if not self.split:
            raise GenelError(f"{path}: has no articles")

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, number: int) -> Document:
        row, line = self._lines[number]
        try:
            return jsonl.parse(json.loads(line), number)
        except ValueError as error:
            raise GenelError.at(self.path, row, error) from None


def read_articles(folder: Path) -> list[Articles]:
    if not (paths := [path for path in sorted(folder.glob("*")) if extension(path) == ".jsonl"]):
        raise GenelError(f"{folder}: --links needs a folder of .jsonl articles")
    return list(map(Articles, paths))
