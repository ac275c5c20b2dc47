"""Wikipedia's own links: a folder of articles in JSON Lines, and a table that counts their anchors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset, Features, List, Value, disable_progress_bars
from pyarrow import compute

from genel.candidates.anchors import SCHEMA, Anchors
from genel.documents import Document, Mention
from genel.errors import GenelError
from genel.formats import jsonl
from genel.formats.text import extension, read_lines, read_records
from genel.kb.index import KnowledgeBase
from genel.storage.checksums import checksum

type FinalTitle = Callable[[str], str | None]  # through the redirects; None outside the KB
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 10_000  # of each file's links
_TEXT, _OFFSETS = Value("string"), List(Value("int32"))
_FEATURES = Features({"text": _TEXT, "page": _TEXT, "starts": _OFFSETS, "ends": _OFFSETS, "titles": List(_TEXT)})


@dataclass(frozen=True, slots=True)
class Article:
    document: Document  # with the links that lead to an entity of the KB, under its final title
    page: str | None  # the title of its own subject


class LinkFile:
    """One file's articles, memory-mapped. The last ones are held out."""

    def __init__(self, path: Path, final: FinalTitle) -> None:
        self._scratch = TemporaryDirectory(prefix="genel-")
        disable_progress_bars()
        faults: list[GenelError] = []

        def rows() -> Iterator[dict[str, Any]]:
            try:
                yield from read_records(path, partial(_row, final))
            except GenelError as error:  # `datasets` would wrap it in an error of its own
                faults.append(error)
            yield _row(final, {"text": "", "mentions": []}, 0)  # and it refuses a file with no rows

        self.rows = Dataset.from_generator(rows, _FEATURES, self._scratch.name, fingerprint="links")
        if faults:
            raise faults[0]
        ends = np.cumsum([len(starts) for starts in self.rows.data["starts"]])
        self.split = int(np.searchsorted(ends, ends[-1] - min(_HELD_OUT_SHARE * ends[-1], _MOST_HELD_OUT), "right"))
        self.ends = ends[: self.split]  # [training articles]; how many links there are up to the end of each
        if not self.ends.any():
            raise GenelError(f"{path}: needs two articles with links, since the last is held out")

    def __getitem__(self, number: int) -> Article:
        row = self.rows[number]
        mentions = tuple(map(Mention, row["starts"], row["ends"], row["titles"]))
        return Article(Document(number, row["text"], mentions), row["page"])

    def held_out(self) -> list[Article]:
        articles = map(self.__getitem__, range(self.split, len(self.rows)))
        return [article for article in articles if article.document.mentions]


class Links:
    """Each part is read when it is first needed, so that a run which resumes after a stage does not wait for it."""

    def __init__(self, folder: Path, kb: KnowledgeBase) -> None:
        paths = sorted(folder.iterdir()) if folder.is_dir() else []
        self.kb, self._articles = kb, [path for path in paths if extension(path) == ".jsonl"]
        self._counts = [path for path in paths if extension(path) == ".tsv"]
        if not self._articles or not self._counts:
            raise GenelError(f"{folder}: --links needs a folder of .jsonl articles and a .tsv of their anchors")
        self.checksums = {path.name: checksum(path) for path in (*self._counts, *self._articles)}
        self._final = cache(lambda title: None if (entity := kb.entity(title)) is None else kb.title(entity))

    @cached_property
    def files(self) -> list[LinkFile]:
        return [LinkFile(path, self._final) for path in self._articles]

    @cached_property
    def table(self) -> pa.Table:
        """The anchors that lead to an entity of the KB, under its final title."""
        rows = []
        for path in self._counts:
            for number, line in enumerate(read_lines(path), 1):
                match line.rstrip("\r\n").split("\t"):
                    case [name, title, count] if count.isdecimal():
                        if name.strip() and (final := self._final(title)):
                            rows.append({"name": name, "title": final, "count": int(count)})
                    case _ if line.strip():
                        raise GenelError.at(path, number, "expected an anchor, a title and a count, between tabs")
        return pa.Table.from_pylist(rows, SCHEMA)

    @cached_property
    def anchors(self) -> Anchors:
        return Anchors.of_table(self.table)

    def table_without(self, documents: Sequence[Document]) -> pa.Table:
        """The counts less these documents' links, whose answers they would otherwise give away.

        The counts are of whole pages, whose tables and boxes repeat the text's links, so each is taken out twice.
        """
        rows = [{"name": d.surface(m), "title": m.title, "count": -2} for d in documents for m in d.mentions]
        both = pa.concat_tables([self.table, pa.Table.from_pylist(rows, SCHEMA)])
        sums = both.group_by(["name", "title"], use_threads=False).aggregate([("count", "sum")])
        return sums.rename_columns({"count_sum": "count"}).cast(SCHEMA).filter(compute.field("count") > 0)


def _row(final: FinalTitle, record: Any, number: int) -> dict[str, Any]:
    document = jsonl.parse(record, number)
    links = sorted((m.start, m.end, title) for m in document.mentions if m.title and (title := final(m.title)))
    return {
        "text": document.text,
        "page": final(page) if isinstance(page := record.get("page"), str) else None,
        "starts": [start for start, _, _ in links],
        "ends": [end for _, end, _ in links],
        "titles": [title for _, _, title in links],
    }
