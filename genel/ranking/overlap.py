"""How the words and letters of a mention overlap with those of a title."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from genel.candidates.acronyms import initials_of
from genel.candidates.rewording import numbers_of
from genel.kb.titles import base_name, capitalised, fold, unqualified
from genel.kb.words import words_of


@dataclass(frozen=True, slots=True)
class Overlap:
    features: dict[str, float]
    base: str  # the title without a qualifier or a place
    extras: tuple[str, ...]  # the title's words that the mention lacks


@lru_cache(50_000)
def overlap_of(surface: str, title: str) -> Overlap:
    form, words, letter_pairs, numbers = _parts(surface)
    plain, base = unqualified(title), base_name(title)
    forms = {text: fold(text) for text in {title, plain, base}}
    title_words, base_words = words_of(title), words_of(base)
    extras = tuple([word for word in title_words if word not in words])
    features = {
        "same_title": capitalised(surface) == title,
        "title_form": forms[title] == form,
        "unqualified_form": forms[plain] == form,
        "base_form": forms[base] == form,
        "mention_covered": share_of(words, title_words),
        "title_covered": share_of(base_words, words),
        "same_first_word": words[:1] == base_words[:1],
        "same_last_word": words[-1:] == base_words[-1:],
        "initials": initials_of(plain) == form,
        "letters_shared": share_of(letter_pairs, forms[plain]),
        "qualified": plain != title,
        "dated": any(map(str.isdigit, extras)),
        "number_lacking": bool(numbers and numbers - numbers_of(title)),
        "title_lower": plain[1:].islower() and " " in plain,
    }
    return Overlap(features, base, extras)


def share_of(items: Sequence[Any], among: Container[Any]) -> float:
    return sum(map(among.__contains__, items)) / len(items) if items else 0.0


@lru_cache(100)
def _parts(surface: str) -> tuple[str, tuple[str, ...], list[str], set[str]]:
    form = fold(surface)
    return form, words_of(surface), [first + second for first, second in pairwise(form[:41])], numbers_of(surface)
