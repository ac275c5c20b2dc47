"""KILT's JSON Lines, as GENRE reads them: one mention in each line, between markers."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

from genel.documents import Alternative, Document, Link, LinkedDocument, Mention
from genel.errors import GenelError
from genel.formats.fields import field, id_of, items, others
from genel.formats.ids import DistinctIds
from genel.formats.labels import labelled
from genel.formats.text import write_record
from genel.runtime.progress import console

CONTEXT = 1000  # characters on each side, where a document has several mentions
_MARKED = re.compile(r"\[START_ENT\] ?(.*?) ?\[END_ENT\]", re.DOTALL)


def is_line(record: object) -> bool:
    return isinstance(record, Mapping) and "text" not in record and ("input" in record or "output" in record)


def parse(record: Mapping[str, Any], number: int) -> Document:
    pieces = _MARKED.split(field(record, "input", str, "a string"))
    if len(pieces) != 3:
        raise GenelError('"input" must have one mention, between [START_ENT] and [END_ENT]')
    start = len(pieces[0])
    mention = Mention(start, start + len(pieces[1]), candidates=items(record, "candidates", str))
    mention = mention if (label := answer(record)) is None else labelled(mention, label)
    extra = others(record, ("id", "input", "output", "candidates"))
    return Document(id_of(record, number), "".join(pieces), (mention,), extra=extra)


def answer(record: Mapping[str, Any]) -> str | None:
    """The first output's, or else the title of its first source. It is empty for NOT_FOUND."""
    output = first_output(record)
    if "answer" in output:
        return field(output, "answer", str | None, "a string") or ""
    titles = (field(each, "title", str | None, "a string") for each in items(output, "provenance", Mapping) or ())
    return next(titles, None)


def first_output(record: Mapping[str, Any]) -> Mapping[str, Any]:
    return next(iter(items(record, "output", Mapping) or ()), {})


def line_id(document: Document, number: int, mentions: int) -> str | int:
    return document.id if mentions == 1 else f"{document.id}-{number}"


def write(results: Iterable[LinkedDocument], file: TextIO) -> None:
    distinct, unscorable = DistinctIds(), 0
    for result in results:
        document, text, alone = result.document, result.document.text, len(result.links) == 1
        extra = document.extra if alone else {}
        for number, link in enumerate(result.links):
            reach = len(text) if alone else CONTEXT
            left, right = text[max(link.start - reach, 0) : link.start], text[link.end : link.end + reach]
            mention = text[link.start : link.end]
            sources = link.alternatives or ([] if link.title is None else [link])
            record = {
                "id": distinct(line_id(document, number, len(result.links))),
                "input": f"{left}[START_ENT] {mention} [END_ENT]{right}",
                "output": [{"answer": link.title or "", "provenance": list(map(_provenance, sources))}],
            }
            meta = {"left_context": left.strip(), "right_context": right.strip(), "mention": mention}
            write_record(record | {"meta": meta} | others(extra, [*record, "text"]), file)
            unscorable += link.title is not None and link.page_id is None
    if unscorable:
        console.print(
            f"The KB has no Wikipedia page id for {unscorable:,} of the answers, so they lack `wikipedia_id`, without "
            "which KILT's scorer gives 0 for all but the answer itself. `genel build-kb wikipedia` keeps the ids."
        )


def _provenance(source: Link | Alternative) -> dict[str, Any]:
    return ({"wikipedia_id": source.page_id} if source.page_id else {}) | {"title": source.title, "score": source.score}
