"""Other ways to write a name: `Bob` for `Robert`, `v2` for `2.0`, the surname first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, product

import marisa_trie

from genel.kb.titles import fold, unqualified
from genel.kb.words import words_of

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_VERSION = re.compile(rf"(?<![\w.])(?:v|ver|version)?[. ]?({_NUMBER.pattern})\b", re.IGNORECASE)
_ZEROS = re.compile(r"(\.0)+$")
_PET_ENDING = re.compile(r"(?<=..)i?e$|(?<=(.))\1(y|ie)$|(?<=....)y$")  # as in Dave, Jenny and Kathy
_LEAST_TITLES, _LEAST_SHARE = 2, 0.15  # of a swap; the share is of all its word's swaps
_MOST_EXPANSIONS = 300  # forms that start with a clipped word


def learn_swaps(links: Iterable[tuple[str, str]]) -> marisa_trie.Trie:
    """The words that editors write for one another, as keys `bob robert`, from pairs of a name and its title."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, title in links:
        written, meant = name.split(), unqualified(title).split()
        if len(written) == len(meant) > 1 and len(pairs := [p for p in zip(written, meant) if p[0] != p[1]]) == 1:
            one, other = map(fold, pairs[0])
            given_names = written[0] != meant[0] and name.istitle() and len(written) == 2  # as Bob and Robert are
            is_word = min(len(one), len(other)) > 1 and (one + other).isalpha()
            if is_word and one != other and (one[0] == other[0] or given_names):
                counts[one][other] += 1
                counts[other][one] += 1
    return marisa_trie.Trie(
        f"{word} {other}"
        for word, others in counts.items()
        for other, count in others.items()
        if count >= max(_LEAST_TITLES, _LEAST_SHARE * others.total())
    )


def rewordings(surface: str, swaps: marisa_trie.Trie) -> Iterator[str]:
    """The surest first."""
    if version := _VERSION.search(surface):
        number, before, after = _ZEROS.sub("", version[1]), surface[: version.start()], surface[version.end() :]
        for mark, zeros in product(("", "v"), ("", ".0", ".0.0")):
            yield f"{before.rstrip()} {mark}{number}{zeros}{after}".strip()
    if surface.count(", ") == 1:
        yield " ".join(reversed(surface.split(", ")))
    words = surface.split()
    for place, word in enumerate(words if len(words) > 1 else ()):
        for key in sorted(swaps.keys(f"{fold(word)} ")):
            yield " ".join([*words[:place], cased_like(word, key.partition(" ")[2]), *words[place + 1 :]])


def expansions(surface: str, forms: marisa_trie.Trie) -> list[str]:
    """The forms of which this name may be a short one, by its first word: `K. Oduya`, `Kath Oduya`, `Kate Oduya`.

    Where a great many forms start so, one that fits is a coincidence.
    """
    first, *rest = words_of(surface) or ("",)
    if not rest or not first.isalpha():
        return []
    found, tail = list(islice(forms.iterkeys(_PET_ENDING.sub("", first)), _MOST_EXPANSIONS)), "".join(rest)
    fitting = [form for form in found if form.endswith(tail) and len(form) > len(first) + len(tail) + 1]
    return fitting if len(found) < _MOST_EXPANSIONS else []


def numbers_of(name: str) -> set[str]:
    """`2` and `2.0` are one number; `2.1` and `21` are two, though they fold alike."""
    return {_ZEROS.sub("", number) for number in _NUMBER.findall(name)}


def cased_like(model: str, word: str) -> str:
    return word.upper() if model.isupper() else word if model.islower() else word.capitalize()
