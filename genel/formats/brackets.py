"""A text whose mentions stand in double brackets, as in `written in [[Python]]`. One with none is raw."""

import re

from genel.documents import Document, Mention
from genel.errors import GenelError

_MENTION = re.compile(r"\[\[(?!\[)((?:(?!\[\[).)*?)\]\]", re.DOTALL)
_QUOTED = 30  # characters


def parse(marked: str) -> Document:
    if not marked.strip():
        raise GenelError("the text is empty")
    pieces = _MENTION.split(marked)  # text, mention, text, …
    unbalanced = marked.count("]") > marked.count("[")  # `a[b[0]]` is plain text
    mentions, length = [], 0
    for place, piece in enumerate(pieces):
        start = length + 2 * place  # in `marked`
        if place % 2:
            if not piece.strip():
                raise _error(marked, start - 2, "[[ ]] holds no mention")
            mentions.append(Mention(length, length + len(piece)))
        elif "[[" in piece:
            when = "by ]]" if place + 1 == len(pieces) else "before the next, and mentions cannot nest"
            raise _error(marked, start + piece.index("[["), f"a [[ is not closed {when}")
        elif "]]" in piece and unbalanced:
            raise _error(marked, start + piece.index("]]"), "a ]] is not opened by [[")
        length += len(piece)
    return Document("0", "".join(pieces), tuple(mentions), raw=not mentions)


def _error(marked: str, place: int, fault: str) -> GenelError:
    return GenelError(f"{fault}, at character {place + 1:,}: {marked[place : place + _QUOTED]!r}")
