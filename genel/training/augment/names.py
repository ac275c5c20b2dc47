"""The names that people write and editors do not link: a surname alone, or someone who has no page."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from genel.candidates.anchors import Anchors
from genel.candidates.rewording import rewordings
from genel.documents import Document, Mention
from genel.kb.index import KnowledgeBase
from genel.kb.titles import base_name, fold, unqualified
from genel.kb.words import key_words
from genel.training.augment.noise import Piece, rewrite

_CAPITALISED_RUN = re.compile(r"(?<![\w-])[A-ZÀ-Þ][\w-]*(?: [A-ZÀ-Þ][\w-]*)*")
_MOST_RIVALS = 40  # links from a surname to other entities; `Africa` has too many to be short for `South Africa`
_LEAST_SHARE = 0.1  # of a word's links
_MOST_REPEATS = 2  # of one entity
_WELL_KNOWN = 4  # links
_MOST_TITLES = 500  # that have a word, for it to stand for one of them


def short_names(title: str, anchors: Anchors) -> list[str]:
    """The last word of a name of two or three, and its first word if editors use that for it."""
    words = unqualified(title).split()
    if not 2 <= len(words) <= 3 or "," in title or not all(word[0].isupper() for word in words):
        return []
    names = []
    for word, most_rivals in ((words[-1], _MOST_RIVALS), (words[0], -1)):
        uses = anchors.titles_of(fold(word))
        own, total = uses.get(title, (0, 0))[0], sum(count for count, _ in uses.values())
        common_word = sum(lower for _, lower in uses.values()) > 1
        if len(word) > 2 and (own > _LEAST_SHARE * total or (total - own <= most_rivals and not common_word)):
            names.append(word)
    return names


def mark_short_names(document: Document, page: str | None, anchors: Anchors) -> Document:
    """Add the later mentions of linked entities by a short name, and those of the `page`'s own subject."""
    linked = [(mention.end, str(mention.title)) for mention in document.mentions]
    meanings: dict[str, tuple[int, str | None]] = {}  # by name: from where on it stands for which title
    for place, title in [(0, page), *linked] if page else linked:
        for name in short_names(title, anchors) + [unqualified(title)] * (place == 0):
            if meanings.setdefault(name, (place, title))[1] != title:
                meanings[name] = 0, None
    taken = {place for mention in document.mentions for place in range(mention.start, mention.end)}
    repeats: Counter[str] = Counter()
    mentions = list(document.mentions)
    for run in _CAPITALISED_RUN.finditer(document.text):
        since, meant = meanings.get(run[0], (0, None))
        if meant and since <= run.start() and repeats[meant] < _MOST_REPEATS and taken.isdisjoint(range(*run.span())):
            repeats[meant] += 1
            mentions.append(Mention(*run.span(), meant))
    return replace(document, mentions=tuple(sorted(mentions, key=lambda mention: mention.start)))


def shorten_names(document: Document, rate: float, anchors: Anchors, random: Random) -> Document:
    """Cut some well-known names short where they first stand, as headlines and messages do."""

    def mention(words: str, title: str) -> Piece:
        if words == unqualified(title) and random.random() < rate and anchors.count(title) >= _WELL_KNOWN:
            return random.choice(short_names(title, anchors) or [words]), title
        return words, title

    return rewrite(document, mention)


def reword_names(document: Document, rate: float, anchors: Anchors, random: Random) -> Document:
    """Write some names of two words another way, such as with a nickname."""

    def mention(words: str, title: str) -> Piece:
        chosen = words.istitle() and len(words.split()) == 2 and random.random() < rate
        return next(rewordings(words, anchors.swaps), words) if chosen else words, title

    return rewrite(document, mention)


def rarest_words(document: Document, kb: KnowledgeBase) -> Document:
    """Cut every full name to its rarer end, however obscure its entity, and keep those mentions alone.

    Counts of links say little about such a word, so these teach how far to trust the context.
    """

    def rarity(word: str) -> float:
        numbers = kb.words.numbers_of(key_words(word)) if kb.words and word[0].isupper() else {}
        return max((kb.words.rarity.item(number) for number in numbers.values() if kb.words), default=0)

    def mention(name: str, title: str) -> Piece:
        words = name.split()
        word = max(words[-1], words[0], key=rarity)
        is_full_name = 2 <= len(words) <= 4 and name == base_name(title)
        return (word, title) if is_full_name and rarity(word) > math.log(len(kb) / _MOST_TITLES) else name

    return rewrite(document, mention)


def unknown_people(
    documents: Sequence[Document], anchors: Anchors, kb: KnowledgeBase, random: Random
) -> list[Document]:
    """Give each linked person another's surname, and keep as mentions the names that the KB then lacks."""

    def is_person(name: str, title: str) -> bool:
        words = name.split()
        return name == unqualified(title) and len(words) == 2 and words[1] in short_names(title, anchors)

    names = (d.surface(m) for d in documents for m in d.mentions if is_person(d.surface(m), str(m.title)))
    surnames = [name.split()[1] for name in names]

    def mention(name: str, title: str) -> Piece:
        if not is_person(name, title):
            return name
        other = f"{name.split()[0]} {random.choice(surnames)}"
        return other if kb.entities_of_form(fold(other)) else (other, other)

    return [document for each in documents if (document := rewrite(each, mention)).mentions]
