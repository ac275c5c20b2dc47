"""The forms that lie an ending or a typo away from a mention."""

import re
from collections.abc import Container, Iterator
from string import ascii_lowercase

import marisa_trie

from genel.candidates.rewording import cased_like, numbers_of
from genel.kb.titles import fold

_LEGAL_FORMS = r"co|corp|inc|ltd|plc|llc|llp|l\.?p|pty|gmbh|ag|se|s\.?a|s\.?p\.a|[nb]\.?v|ab|asa|a/s|oyj?"
_TRIMMINGS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"['’]?s$", ""),
        (r"(?<=[hosxz])es$", ""),
        (r"ies$", "y"),
        (r"men$", "man"),
        (r"^the ", ""),
        (r"^(?!the )", "the "),
        (rf"(,?( &| and)? ({_LEGAL_FORMS})\.?)+$", ""),
    )
]
_MIN_TYPO_LENGTH, _MAX_TYPO_LENGTH = 4, 40  # of a form


def inflections(surface: str) -> dict[str, str]:
    """By their forms: the singular, and the name with or without `the` or a company's suffix."""
    names = (pattern.sub(replacement, surface, count=1) for pattern, replacement in _TRIMMINGS)
    return {form: name for name in names if name != surface and len(form := fold(name)) > 1 and form != fold(surface)}


def near_forms(form: str, forms: marisa_trie.Trie | Container[str]) -> list[str]:
    """Those of `forms` that are one edit from `form`."""
    if not _MIN_TYPO_LENGTH <= len(form) <= _MAX_TYPO_LENGTH:
        return []
    found: set[str] = set()
    for place in range(len(form) + 1):
        if isinstance(forms, marisa_trie.Trie) and next(forms.iterkeys(form[:place]), None) is None:
            break  # no edit further right can correct this prefix
        found.update(filter(forms.__contains__, _edits(form[:place], form[place:])))
    return sorted(found - {form})


def respell(surface: str, form: str) -> str | None:
    """`surface` with the edit to one word that makes it fold to `form`. Initials, acronyms and codes are meant."""
    words = surface.split()
    for number, word in enumerate(words):
        before, after = words[:number], words[number + 1 :]
        if len(word) < (5 if word.isupper() and not before and not after else 3) or numbers_of(word):
            continue
        head, tail = fold("".join(before)), fold("".join(after))
        if form.startswith(head) and form.endswith(tail):
            for edit in (edit for place in range(len(word) + 1) for edit in _edits(word[:place], word[place:])):
                if head + fold(edit) + tail == form:
                    return " ".join([*before, cased_like(word, edit), *after])
    return None


def _edits(head: str, tail: str) -> Iterator[str]:
    """The first letter of `tail` lost, swapped with the next or replaced, or a letter added before it."""
    rest = tail[1:]
    yield head + rest
    yield head + rest[:1] + tail[:1] + rest[1:]
    for letter in ascii_lowercase:
        yield head + letter + rest
        yield head + letter + tail
