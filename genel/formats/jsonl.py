"""JSON Lines, the native format: a document in each line, with offsets in characters."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

from genel.documents import Alternative, Document, Link, LinkedDocument, Mention
from genel.errors import GenelError
from genel.formats import elevant, kilt, zelda
from genel.formats.fields import field, id_of, items, offset, others
from genel.formats.labels import labelled
from genel.formats.offsets import aligned
from genel.formats.text import read_records, write_record

_READ = ("start", "end", "title", "type", "candidates", "rows")
_ANSWER = tuple(name for name in Link.__slots__ if name not in _READ)


def read(path: Path) -> Iterator[Document]:
    return read_records(path, parse)


def parse(record: Any, number: int) -> Document:
    """A document from a line's object, which may be KILT's, ELEVANT's or ZELDA's. One with no mentions is raw."""
    if kilt.is_line(record):
        return kilt.parse(record, number)
    text = field(record, "text", str, "a string")
    mentions = _mentions(record, text)
    extra = others(record, ("id", "text", "mentions"))
    return Document(id_of(record, number), text, mentions or (), raw=mentions is None, extra=extra)


def coerce(documents: Iterable[Document | Mapping[str, Any] | str]) -> Iterator[Document]:
    """A dict is read as a line is, and a string is a raw text."""
    if isinstance(documents, str | Mapping):
        raise GenelError("expected a list of documents, not a single one")
    if hasattr(documents, "iloc") and hasattr(documents, "columns"):
        raise GenelError("a DataFrame yields the names of its columns; pass it to `link_table`")
    for number, each in enumerate(documents):
        yield each if isinstance(each, Document) else parse({"text": each} if isinstance(each, str) else each, number)


def write(results: Iterable[LinkedDocument], file: TextIO) -> None:
    for result in results:
        write_record(record_of(result), file)


def write_tagged(documents: Iterable[Document], file: TextIO) -> None:
    for document in documents:
        mentions = [{"start": m.start, "end": m.end, "type": m.type} | _own(m, ["type"]) for m in document.mentions]
        write_record(_document_record(document, mentions), file)


def record_of(result: LinkedDocument) -> dict[str, Any]:
    mentions = list(map(link_record, result.links))
    for record, mention in zip(mentions, result.document.mentions):
        if mention.rows or mention.extra:
            taken = [key for key in _ANSWER if key != "kb" or key in record]  # with one KB, that key is the user's
            record |= ({"rows": mention.rows} if mention.rows else {}) | _own(mention, taken)
    return _document_record(result.document, mentions)


def link_record(link: Link) -> dict[str, Any]:
    return _known(link) | {"alternatives": list(map(_known, link.alternatives))}


def _known(answer: Link | Alternative) -> dict[str, Any]:
    fields = {name: getattr(answer, name) for name in answer.__slots__}
    return {name: value for name, value in fields.items() if value is not None or name in ("title", "url")}


def _own(mention: Mention, taken: Collection[str]) -> dict[str, Any]:
    """The user's keys. One whose name the output needs comes back as `input_NAME`."""
    return {f"input_{key}" if key in taken else key: value for key, value in mention.extra.items()}


def _document_record(document: Document, mentions: list[dict[str, Any]]) -> dict[str, Any]:
    record = {"id": document.id, "text": document.text, "mentions": mentions}
    return record | others(document.extra, record)


def _mentions(record: Mapping[str, Any], text: str) -> tuple[Mention, ...] | None:
    if (marked := field(record, "mentions", list | tuple | None, "a list")) is not None:
        mentions = list(map(_mention, marked))
        quotes = [each.get("text") for each in marked]  # a table's row has the whole text there
        return aligned(text, mentions, [each if isinstance(each, str) and each != text else None for each in quotes])
    if misspelled := [key for key in record if key != "mentions" and str(key).lower() in ("mention", "mentions")]:
        raise GenelError(f'"{misspelled[0]}" must be spelled "mentions"')
    return next((other.mentions(record) for other in (elevant, zelda) if other.holds_labels(record)), None)


def _mention(record: Any) -> Mention:
    start, end = (offset(record, key) for key in ("start", "end"))
    extra = others(record, _READ + _ANSWER if "beam_score" in record else _READ)  # an earlier run's answer goes
    if not isinstance(kind := record.get("type"), str | None):  # other tools keep lists and numbers there
        kind, extra = None, extra | {"type": kind}
    candidates, rows = items(record, "candidates", str), items(record, "rows", int) or ()
    mention = Mention(start, end, candidates=candidates, rows=rows, type=kind or None, extra=extra)
    url, id = (str(value) if type(value := record.get(key)) in (str, int) else None for key in ("url", "entity_id"))
    label = field(record, "title", str | None, "a string") or url or id
    return labelled(mention, label, id) if label or "title" in record or "url" in record else mention
