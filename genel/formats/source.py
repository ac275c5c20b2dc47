"""A file of documents that can be read again and again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from genel.documents import Document
from genel.errors import GenelError
from genel.formats import read_documents
from genel.formats.pairing import read_predictions
from genel.runtime.batches import estimated_cost
from genel.storage.checksums import checksum, digest

_KEPT = 1_000_000  # tokens


@dataclass
class Source:
    path: Path
    format: str | None = None
    split: str | None = None
    candidates: Path | None = None  # another system's predictions, to which each answer is limited
    _documents: list[Document] | None = None

    def check(self) -> int:
        """Count the documents, which finds a bad row before work starts. Those of a small file are kept."""
        kept, count, size = [], 0, 0
        for document in self:
            count += 1
            size += estimated_cost(document) + sum(len(mention.candidates or ()) for mention in document.mentions)
            if size <= _KEPT:
                kept.append(document)
        self._documents = kept if size <= _KEPT else None
        return count

    def __iter__(self) -> Iterator[Document]:
        if self._documents is not None:
            return iter(self._documents)
        documents = read_documents(self.path, format=self.format, split=self.split)
        return documents if self.candidates is None else limited(documents, self.candidates)

    def fingerprint(self) -> str:
        paths = [self.path, self.candidates, self.path.with_suffix(".txt") if self.format == "brat" else None]
        return digest([checksum(path) for path in paths if path and path.exists()], self.format, self.split)


def limited(documents: Iterable[Document], predictions: Path) -> Iterator[Document]:
    for document, answers in read_predictions(predictions).pair(documents):
        if document.raw:
            raise GenelError(f"document {document.id} has no mentions for {predictions} to limit")
        yield document.limited_to(tuple(title for title, _ in answer.ranked) for answer in answers)
