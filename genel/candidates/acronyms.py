"""A name's initials, and the acronyms that a text spells out."""

import re
from collections.abc import Iterator

from genel.kb.titles import fold

_INITIAL = re.compile(r"(?<![^\s\-–])\w")
_BRACKETED = re.compile(r"\( ?((?:[A-Z][a-z.&]?){2,8}) ?\)")
_REACH = 100  # characters


def initials_of(name: str) -> str:
    return fold("".join(filter(str.isupper, _INITIAL.findall(name))))


def definitions(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each bracketed acronym's form, with the phrases before it that it could stand for, longest first."""
    for found in _BRACKETED.finditer(text):
        letters, words = fold(found[1].removesuffix("s")), text[max(found.start() - _REACH, 0) : found.start()].split()
        phrases = (" ".join(words[first:]) for first in range(len(words) - 1))
        yield fold(found[1]), [phrase for phrase in phrases if _spells(letters, fold(phrase))]


def _spells(letters: str, form: str) -> bool:
    rest = iter(form)
    return form[0] == letters[0] and all(letter in rest for letter in letters)
