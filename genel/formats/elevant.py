"""ELEVANT's JSON Lines: its benchmarks in both their shapes, and the predictions for each article in order."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

from genel.documents import Alternative, Link, LinkedDocument, Mention
from genel.formats.fields import field, items, offset, span
from genel.formats.labels import identifier, labelled
from genel.formats.text import write_record
from genel.kb.titles import is_wikipedia_url, spellings, url_of

_SHAPES = ({"span", "entity_id"}, {"start_char", "end_char", "entity_reference"})
_UNKNOWN = re.compile(r"Unknown(\d*|NoMapping)")
_OPTIONAL = ("DATETIME", "QUANTITY")
_WIKIDATA = "http://www.wikidata.org/entity/"


def holds_labels(record: Mapping[str, Any]) -> bool:
    """Many a raw text has `labels` of another kind."""
    labels = record.get("labels")
    if not isinstance(labels, list | tuple) or not labels:
        return labels == [] and "evaluation_span" in record
    return isinstance(labels[0], Mapping) and any(shape <= labels[0].keys() for shape in _SHAPES)


def mentions(record: Mapping[str, Any]) -> tuple[Mention, ...]:
    return tuple(map(_mention, items(record, "labels", Mapping) or ()))


def write(results: Iterable[LinkedDocument], file: TextIO) -> None:
    for result in results:
        predictions = [
            {
                "entity_reference": _reference(link),
                "start_char": link.start,
                "end_char": link.end,
                "candidates": list(map(_reference, link.alternatives)),
            }
            for link in result.links
            if link.title is not None
        ]
        write_record({"predictions": predictions}, file)


def _mention(label: Mapping[str, Any]) -> Mention:
    """A label that is optional, or an alternative to the one around it, is no gold label."""
    if "span" in label:
        mention, key = Mention(*span(label["span"], "span")), "entity_id"
    else:
        mention, key = Mention(offset(label, "start_char"), offset(label, "end_char")), "entity_reference"
    reference = field(label, key, str | None, "a string") or ""
    if label.get("optional") or label.get("parent") is not None or label.get("type", reference) in _OPTIONAL:
        return mention
    if re.fullmatch(r"Q\d+", reference):  # `Q10` is a title too
        return labelled(mention, _WIKIDATA + reference, reference)
    return labelled(mention, None if _UNKNOWN.fullmatch(reference) else reference)


def _reference(answer: Link | Alternative) -> str | None:
    """ELEVANT takes what follows a URL's last slash, and decodes it."""
    if not answer.url or not answer.title or not is_wikipedia_url(answer.url):
        return identifier(answer)
    title = answer.title if answer.url == url_of(answer.title) else spellings(answer.url)[1]
    return url_of(title.replace("%", "%25").replace("/", "%2F"))
