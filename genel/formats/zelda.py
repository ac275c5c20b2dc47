"""ZELDA's JSON Lines: a list of spans, and beside it a list of their titles."""

from collections.abc import Mapping
from typing import Any

from genel.documents import Mention
from genel.errors import GenelError
from genel.formats.fields import field, items, span
from genel.formats.labels import labelled


def holds_labels(record: Mapping[str, Any]) -> bool:
    return "index" in record and "wikipedia_titles" in record


def mentions(record: Mapping[str, Any]) -> tuple[Mention, ...]:
    spans, titles = field(record, "index", list | tuple, "a list"), items(record, "wikipedia_titles", str) or ()
    if len(spans) != len(titles):
        raise GenelError(f'"index" has {len(spans)} spans, and "wikipedia_titles" has {len(titles)} titles')
    return tuple(labelled(Mention(*span(pair, "index")), title) for pair, title in zip(spans, titles))
