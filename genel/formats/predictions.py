"""Any system's answers, with their alternatives where the format has them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import count
from numbers import Real
from pathlib import Path
from typing import Any

from genel.documents import Document
from genel.errors import GenelError
from genel.formats import fields, input_format, jsonl, read_documents
from genel.formats.competition import is_submission, read_submission
from genel.formats.text import read_records


@dataclass(frozen=True, slots=True)
class Answer:
    title: str | None = None
    ranked: tuple[tuple[str, float | None], ...] = ()  # titles and their scores, best first


@dataclass
class Predictions:
    """Ask for each gold document once, in order. A mention that the system left out has no answer."""

    path: Path
    by_row: bool
    answers: Mapping[Hashable, Answer]
    documents: set[str]
    _numbers: count[int] = field(default_factory=count)

    def of(self, document: Document) -> list[Answer]:
        if self.by_row:
            rows = [mention.rows[0] if mention.rows else next(self._numbers) for mention in document.mentions]
            if missing := [row for row in rows if row not in self.answers]:
                raise GenelError(f"{self.path}: lacks id {missing[0]}; predict on the same documents")
            return [self.answers[row] for row in rows]
        if document.mentions and str(document.id) not in self.documents:
            raise GenelError(f"{self.path}: lacks document {document.id}; predict on the same documents")
        return [self.answers.get((str(document.id), m.start, m.end), Answer()) for m in document.mentions]


def read_predictions(path: Path) -> Predictions:
    if is_submission(path):
        return Predictions(path, True, {id: _answer(url, ()) for id, url in read_submission(path).items()}, set())
    if input_format(path) == "jsonl":
        pairs = list(read_records(path, _parse))
    else:
        pairs = [(document, [_answer(m.title, ()) for m in document.mentions]) for document in read_documents(path)]
    answers: dict[Hashable, Answer] = {}
    for document, own in pairs:
        for mention, answer in zip(document.mentions, own):
            if answers.setdefault((str(document.id), mention.start, mention.end), answer).title != answer.title:
                raise GenelError(f"{path}: answers twice for a span of document {document.id}; do two share that id?")
    return Predictions(path, False, answers, {str(document.id) for document, _ in pairs})


def _parse(record: Any, number: int) -> tuple[Document, list[Answer]]:
    document, answers = jsonl.parse(record, number), []
    for mention, own in zip(document.mentions, record.get("mentions") or record.get("output") or [{}]):
        others = fields.items(own, "alternatives", Mapping) or fields.items(own, "provenance", Mapping) or ()
        ranked = [(fields.field(each, "title", str, "a string"), _score(each)) for each in others]
        answers.append(_answer(mention.title, tuple(ranked), _score(own)))
    return document, answers


def _answer(title: str | None, ranked: tuple[tuple[str, float | None], ...], score: float | None = None) -> Answer:
    if title is None or (ranked and ranked[0][0] == title):
        return Answer(title, ranked)
    return Answer(title, ((title, score), *(pair for pair in ranked if pair[0] != title)))


def _score(record: object) -> float | None:
    score = fields.field(record, "score", Real | None, "a number")
    return None if score is None or score != score else float(score)
