"""KILT's JSON Lines, as GENRE reads them: one mention in each line, between markers."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

from genel.documents import Document, LinkedDocument, Mention
from genel.errors import GenelError
from genel.formats.fields import field, id_of, items

_MARKED = re.compile(r"\[START_ENT\] ?(.*?) ?\[END_ENT\]", re.DOTALL)
_CONTEXT = 1000  # characters on each side, where a document has several mentions


def parse(record: Mapping[str, Any], number: int) -> Document:
    pieces = _MARKED.split(field(record, "input", str, "a string"))
    if len(pieces) != 3:
        raise GenelError('"input" must have one mention, between [START_ENT] and [END_ENT]')
    start, title = len(pieces[0]), None
    for output in (items(record, "output", Mapping) or ())[:1]:
        sources = [field(each, "title", str | None, "a string") for each in items(output, "provenance", Mapping) or ()]
        title = field(output, "answer", str | None, "a string") if "answer" in output else next(iter(sources), None)
    mention = Mention(start, start + len(pieces[1]), title or None, items(record, "candidates", str))
    return Document(id_of(record, number), "".join(pieces), (mention,))


def write(results: Iterable[LinkedDocument], file: TextIO) -> None:
    for result in results:
        id, text, alone = result.document.id, result.document.text, len(result.links) == 1
        for number, link in enumerate(result.links):
            reach = len(text) if alone else _CONTEXT
            left, right = text[max(link.start - reach, 0) : link.start], text[link.end : link.end + reach]
            mention = text[link.start : link.end]
            ranked = [{"title": each.title, "score": each.score} for each in link.alternatives]
            record = {
                "id": id if alone else f"{id}-{number}",
                "input": f"{left}[START_ENT] {mention} [END_ENT]{right}",
                "output": [{"answer": link.title or "", "provenance": ranked}],
                "meta": {"left_context": left.strip(), "right_context": right.strip(), "mention": mention},
            }
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
