"""JSON Lines, the native format: a document in each line, with offsets in characters."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

from genel.documents import Alternative, Document, Link, LinkedDocument, Mention
from genel.errors import GenelError
from genel.formats import kilt
from genel.formats.fields import field, id_of, items, offset
from genel.formats.text import read_records


def read(path: Path) -> Iterator[Document]:
    return read_records(path, parse)


def parse(record: object, number: int) -> Document:
    """A document from a line's object, which may be KILT's. One with no "mentions" is raw."""
    if isinstance(record, Mapping):
        if "input" in record and "text" not in record:
            return kilt.parse(record, number)
        if misspelled := [key for key in record if key != "mentions" and str(key).lower() in ("mention", "mentions")]:
            raise GenelError(f'"{misspelled[0]}" must be spelled "mentions"')
    text = field(record, "text", str, "a string")
    mentions = field(record, "mentions", list | tuple | None, "a list")
    return Document(id_of(record, number), text, tuple(map(_mention, mentions or ())), raw=mentions is None)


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
        file.write(json.dumps(record_of(result), ensure_ascii=False) + "\n")


def write_tagged(documents: Iterable[Document], file: TextIO) -> None:
    for document in documents:
        mentions = [{"start": m.start, "end": m.end, "type": m.type} for m in document.mentions]
        record = {"id": document.id, "text": document.text, "mentions": mentions}
        file.write(json.dumps(record, ensure_ascii=False) + "\n")


def record_of(result: LinkedDocument) -> dict[str, Any]:
    document = result.document
    mentions = list(map(link_record, result.links))
    for record, mention in zip(mentions, document.mentions):
        if mention.rows:
            record["rows"] = mention.rows
    return {"id": document.id, "text": document.text, "mentions": mentions}


def link_record(link: Link) -> dict[str, Any]:
    return _known(link) | {"alternatives": list(map(_known, link.alternatives))}


def _known(answer: Link | Alternative) -> dict[str, Any]:
    fields = {name: getattr(answer, name) for name in answer.__slots__}
    return {name: value for name, value in fields.items() if value is not None or name in ("title", "url")}


def _mention(record: Any) -> Mention:
    start, end = (offset(record, key) for key in ("start", "end"))
    title, kind = field(record, "title", str | None, "a string") or None, record.get("type")
    kind = kind if kind and isinstance(kind, str) else None  # other tools keep lists and numbers there
    return Mention(start, end, title, items(record, "candidates", str), items(record, "rows", int) or (), kind)
