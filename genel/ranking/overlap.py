"""How the words and letters of a mention overlap with those of a title."""

from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from genel.candidates.acronyms import initials_of
from genel.candidates.rewording import numbers_of
from genel.kb.titles import base_name, capitalised, fold, unqualified
from genel.kb.words import key_words, words_of


class Match(NamedTuple):
    """Each field is a feature."""

    same_title: bool
    title_form: bool
    unqualified_form: bool
    base_form: bool
    mention_covered: float
    title_covered: float
    same_first_word: bool
    same_last_word: bool
    initials: bool
    letters_shared: float
    qualified: bool
    dated: bool
    number_lacking: bool
    title_lower: bool


class Overlap(NamedTuple):
    match: Match
    base: str  # the title without a qualifier or a place
    extras: list[str]  # the title's words that the mention lacks
    extra_keys: list[str]  # likewise of its key words
    extra_pairs: list[tuple[str, str]]  # the neighbours among its key words that the mention lacks one of


@lru_cache(50_000)
def overlap_of(surface: str, title: str) -> Overlap:
    form, words, keys, letter_pairs, numbers = _parts(surface)
    plain, base = unqualified(title), base_name(title)
    plain_form, title_words, base_words, title_keys = fold(plain), words_of(title), words_of(base), key_words(title)
    extras = [word for word in title_words if word not in words]
    match = Match(
        same_title=capitalised(surface) == title,
        title_form=form == (plain_form if title == plain else fold(title)),
        unqualified_form=form == plain_form,
        base_form=form == (plain_form if base == plain else fold(base)),
        mention_covered=share_of(words, title_words),
        title_covered=share_of(base_words, words),
        same_first_word=words[:1] == base_words[:1],
        same_last_word=words[-1:] == base_words[-1:],
        initials=form[-1:] in plain_form and initials_of(plain) == form,
        letters_shared=share_of(letter_pairs, plain_form),
        qualified=plain != title,
        dated=any(map(str.isdigit, extras)),
        number_lacking=bool(numbers and numbers - numbers_of(title)),
        title_lower=plain[1:].islower() and " " in plain,
    )
    extra_pairs = [(one, other) for one, other in pairwise(title_keys) if one not in keys or other not in keys]
    return Overlap(match, base, extras, [key for key in title_keys if key not in keys], extra_pairs)


def share_of(items: Sequence[Any], among: Container[Any]) -> float:
    return sum(map(among.__contains__, items)) / len(items) if items else 0.0


@lru_cache(100)
def _parts(surface: str) -> tuple[str, tuple[str, ...], tuple[str, ...], list[str], set[str]]:
    form = fold(surface)
    letter_pairs = [first + second for first, second in pairwise(form[:41])]
    return form, words_of(surface), key_words(surface), letter_pairs, numbers_of(surface)
