"""How files say which entity a mention stands for, or that it has none."""

import re
from dataclasses import replace

from genel.documents import Alternative, Link, Mention

_NO_ENTITY = re.compile(
    r"""NIL | nil | <NIL> | <NO_MAPPING>  # `Nil` is a title
    | (?i: (https?://.*/)? (not_found | --nme--) | https?://(.*/notinwiki | aksw\.org/unknown_entity)/.* )""",
    re.VERBOSE,
)


def entity_or_none(label: str | None) -> str | None:
    """The label, unless it is empty or a way to write NOT_FOUND."""
    return label if label and label.strip() and not _NO_ENTITY.fullmatch(label.strip()) else None


def labelled(mention: Mention, label: str | None, entity_id: str | None = None) -> Mention:
    """The mention with a gold label: a title, a URL, an id, or NOT_FOUND in any spelling, None among them."""
    title = entity_or_none(label)
    return replace(mention, title=title, entity_id=title and entity_id, nil=title is None)


def identifier(answer: Link | Alternative) -> str | None:
    """For a format with room for one string. None for NOT_FOUND."""
    return answer.url or answer.entity_id or answer.title
