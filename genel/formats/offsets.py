"""Offsets that count UTF-16 units, as JavaScript's and Java's do, or UTF-8 bytes, as Go's and Rust's do."""

import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from genel.documents import Mention
from genel.errors import GenelError

_UNITS = {"utf-16-le": 2, "utf-8": 1}  # bytes in each


def aligned(text: str, mentions: Sequence[Mention], quotes: Sequence[str | None]) -> tuple[Mention, ...]:
    """The mentions in code points, by the way of counting under which each covers the words that it quotes."""
    misfits = []
    for reading in _readings(text, mentions):
        pairs = ((m, quote) for m, quote in zip(reading, quotes) if quote)
        misfit = next(((m, quote) for m, quote in pairs if _plain(text[m.start : m.end]) != _plain(quote)), None)
        if misfit is None:
            return reading
        misfits.append(misfit)
    mention, quote = misfits[0]
    raise GenelError(
        f"span ({mention.start}, {mention.end}) covers {text[mention.start : mention.end][:40]!r}, not its text "
        f"{quote[:40]!r}; count characters from 0, and end after the mention's last"
    )


def _readings(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[Mention, ...]]:
    yield tuple(mentions)
    for encoding, size in _UNITS.items():
        widths = (len(character.encode(encoding, "surrogatepass")) // size for character in text)
        starts = array("q", accumulate(widths, initial=0))
        yield tuple(replace(m, start=bisect_left(starts, m.start), end=bisect_left(starts, m.end)) for m in mentions)


def _plain(words: str) -> str:
    return "".join(unicodedata.normalize("NFKC", words).casefold().split())
