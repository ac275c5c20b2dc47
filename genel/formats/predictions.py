"""Any system's answers, with their alternatives where the format has them."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, TypeGuard

from genel.documents import Document, Link, Mention
from genel.errors import GenelError
from genel.formats import conll, input_format, jsonl, kilt, read_documents
from genel.formats.fields import field, id_of, items
from genel.formats.labels import entity_or_none
from genel.formats.text import read_records


@dataclass(frozen=True, slots=True)
class Answer:
    title: str | None = None
    ranked: tuple[tuple[str, float | None], ...] = ()  # titles and their scores, best first
    ids: tuple[str | None, ...] = ()  # of the ranked entities, to tell namesakes apart
    listed: bool = False  # whether the system listed its alternatives
    given: bool = True  # false for a mention that the system left out

    @classmethod
    def of(cls, link: Link) -> Answer:
        ranked = tuple((each.title, each.score) for each in link.alternatives)
        return cls(link.title, ranked, tuple(each.entity_id for each in link.alternatives), listed=True)


LEFT_OUT = Answer(given=False)


@dataclass(frozen=True, slots=True)
class Prediction:
    """A document and an answer for each of its mentions; or a line of KILT, which may leave its text out."""

    id: str
    document: Document | None
    answers: list[Answer]
    is_kilt: bool = False


def read_predicted(path: Path) -> list[Prediction]:
    if (format := input_format(path)) == "jsonl":
        return list(read_records(path, _parse))
    # Another tagger's tags need not make sense.
    documents = conll.read(path, strict=False) if format == "conll" else read_documents(path)
    return [
        Prediction(str(each.id), each, [_answer_at(mention, {}) for mention in each.mentions]) for each in documents
    ]


def answer_of(title: str | None) -> Answer:
    return _answer(title, None, None, None)


def _parse(record: Any, number: int) -> Prediction:
    if kilt.is_line(record):
        output, title = kilt.first_output(record), kilt.answer(record)
        answer = _answer(entity_or_none(title), None, _score(output), items(output, "provenance", Mapping))
        document = kilt.parse(record, number) if "input" in record else None
        return Prediction(str(id_of(record, number)).strip(), document, [LEFT_OUT if title is None else answer], True)
    if isinstance(record, Mapping) and "predictions" in record and "text" not in record:
        raise GenelError("ELEVANT's predictions do not say which texts they are for; predict to a plain .jsonl")
    document = jsonl.parse(record, number)
    records = record.get("mentions") or [{}] * len(document.mentions)
    return Prediction(str(document.id), document, list(map(_answer_at, document.mentions, records)))


def _answer_at(mention: Mention, record: Mapping[str, Any]) -> Answer:
    alternatives = items(record, "alternatives", Mapping)
    if mention.title is None and not mention.nil and alternatives is None:
        return LEFT_OUT
    url = record.get("url") if "kb" in record else None  # which tells a page from another KB's entity of that title
    return _answer(mention.title, mention.entity_id or (url if _is_entity(url) else None), _score(record), alternatives)


def _answer(title: str | None, id: str | None, score: float | None, alternatives: tuple[Any, ...] | None) -> Answer:
    names = (field(each, "title", str | None, "a string") or each.get("url") for each in alternatives or ())
    ranked = [(name, _score(each), _id(each)) for name, each in zip(names, alternatives or ()) if _is_entity(name)]
    listed = bool(ranked) or (alternatives is not None and title is None and not score)  # or had none to list
    if title is not None:
        own = next((each for each in ranked if each[0] == title and (None in (id, each[2]) or id == each[2])), None)
        best = title, own[1] if own and score is None else score, id or (own[2] if own else None)
        ranked = [best, *(each for each in ranked if each is not own)]
    return Answer(title, tuple(each[:2] for each in ranked), tuple(each[2] for each in ranked), listed)


def _id(record: Mapping[str, Any]) -> str | None:
    return value if _is_entity(value := record.get("entity_id")) else None


def _is_entity(name: object) -> TypeGuard[str]:
    return isinstance(name, str) and entity_or_none(name) is not None and name.encode(errors="ignore").decode() == name


def _score(record: object) -> float | None:
    score = field(record, "score", Real | None, "a number")
    return None if score is None or score != score else float(score)
