"""What goes into the linker and what comes out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from genel.errors import GenelError

MAX_CHARACTERS = 20_000_000
MAX_CANDIDATES = 10_000
_MAX_SURFACE = 2_000  # characters


@dataclass(frozen=True, slots=True)
class Mention:
    """A span of characters to link. `title` is the gold label, which prediction never reads."""

    start: int
    end: int
    title: str | None = None
    candidates: tuple[str, ...] | None = None
    rows: tuple[int, ...] = ()  # the ids under which a submission gives this mention's answer
    type: str | None = None  # such as PER
    score: float = field(default=1.0, compare=False)  # the probability that it is a mention, if a tagger found it
    entity_id: str | None = None  # the gold entity's, which tells namesakes apart
    nil: bool = False  # whether the gold label is NOT_FOUND; `title` is then None, as it is with no label
    extra: Mapping[str, Any] = field(default=frozendict(), compare=False)  # the user's own keys


@dataclass(frozen=True, slots=True)
class Document:
    id: str | int
    text: str
    mentions: tuple[Mention, ...] = ()
    rows: tuple[int, ...] = ()  # every id that a submission must list, if the document came from a table of tokens
    raw: bool = False  # whether its mentions are yet to be found
    tokenized: bool = False  # whether a mention can start and end only at white space
    origin: int = 0  # what its file adds to every offset
    extra: Mapping[str, Any] = field(default=frozendict(), compare=False)  # the user's own keys
    find: str | None = None  # what a raw text is searched for, in place of the linker's setting

    def __post_init__(self) -> None:
        if len(self.text) > MAX_CHARACTERS:
            raise GenelError(f"the text has over {MAX_CHARACTERS:,} characters; split it into several documents")
        _check_characters("the text", self.text)
        _check_characters("the id", str(self.id))
        for mention in self.mentions:
            span = f"span ({mention.start}, {mention.end})"
            if mention.start < 0 or mention.end > len(self.text):
                raise GenelError(f"{span} lies outside the text, which has {len(self.text)} characters")
            if not self.surface(mention):
                raise GenelError(f"{span} covers no text")
            if len(mention.candidates or ()) > MAX_CANDIDATES:
                raise GenelError(f"{span} has over {MAX_CANDIDATES:,} candidates; leave the list out or shorten it")
            labels = filter(None, (mention.title, mention.entity_id, mention.type, *(mention.candidates or ())))
            _check_characters(f"a label or candidate of {span}", "".join(labels))

    def limited_to(self, lists: Iterable[tuple[str, ...] | None]) -> Document:
        """The document with these candidates, a list for each mention."""
        return replace(self, mentions=tuple(replace(m, candidates=own) for m, own in zip(self.mentions, lists)))

    def found_to_have(self, mentions: Iterable[Mention]) -> Document:
        """The document with these mentions in place of its own, whose keys pass to those at the same span."""
        extras = {(m.start, m.end): m.extra for m in self.mentions}
        found = tuple(replace(m, extra=extras.get((m.start, m.end), m.extra)) for m in mentions)
        return replace(self, mentions=found, raw=False)

    def surface(self, mention: Mention) -> str:
        """The mention's words, with single spaces between them. No name is as long as the most that is read."""
        return " ".join(self.text[mention.start : min(mention.end, mention.start + _MAX_SURFACE)].split())


@dataclass(frozen=True, slots=True)
class Alternative:
    title: str
    url: str | None  # None for an entity of the user's own that has none
    score: float
    page_id: str | None = None  # Wikipedia's
    entity_id: str | None = None  # where the KB has ids


@dataclass(frozen=True, slots=True)
class Link:
    """The answer for one mention. `title` is None for NOT_FOUND; the scores are the best candidate's."""

    start: int
    end: int
    title: str | None
    url: str | None
    score: float
    alternatives: tuple[Alternative, ...]
    beam_score: float
    type: str | None = None  # the mention's
    entity_id: str | None = None  # where the KB has ids
    description: str | None = None
    page_id: str | None = None  # Wikipedia's
    kb: str | None = None  # where there are several, the one that the entity and the alternatives are from


@dataclass(frozen=True, slots=True)
class LinkedDocument:
    document: Document
    links: tuple[Link, ...]  # one for each of the document's mentions


def _check_characters(name: str, text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        around = text[max(error.start - 20, 0) : error.end]
        raise GenelError(f"{name} has half a surrogate pair, at the end of {around!a:.200}; remove it") from None
