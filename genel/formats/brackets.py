"""A text whose mentions stand in double brackets, as in `written in [[Python]]`. One with none is raw."""

import re

from genel.documents import Document, Mention
from genel.errors import GenelError

_MENTION = re.compile(r"\[\[(?!\[)(.*?)\]\]", re.DOTALL)


def parse(marked: str) -> Document:
    pieces = _MENTION.split(marked)  # text, mention, text, …
    if any("[[" in piece for piece in pieces):
        raise GenelError("a [[ is not closed by ]]")
    if not marked.strip():
        raise GenelError("the text is empty")
    mentions, length = [], 0
    for place, piece in enumerate(pieces):
        if place % 2:
            mentions.append(Mention(length, length + len(piece)))
        length += len(piece)
    return Document("0", "".join(pieces), tuple(mentions), raw=not mentions)
