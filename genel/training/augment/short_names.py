"""The short names that people write and editors do not link, such as a surname alone."""

import re
from collections import Counter
from dataclasses import replace
from random import Random

from genel.candidates.anchors import Anchors
from genel.documents import Document, Mention
from genel.kb.titles import fold, label_of
from genel.training.augment.noise import Piece, rewrite

_CAPITALISED_RUN = re.compile(r"(?<![\w-])[A-ZÀ-Þ][\w-]*(?: [A-ZÀ-Þ][\w-]*)*")
_MOST_RIVALS = 40  # links from a surname to other entities; `Africa` has too many to be short for `South Africa`
_LEAST_SHARE = 0.1  # of a word's links
_MOST_REPEATS = 2  # of one entity
_WELL_KNOWN = 4  # links


def short_names(title: str, anchors: Anchors) -> list[str]:
    """The last word of a name of two or three, and its first word if editors use that for it."""
    words = label_of(title).split()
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
        for name in short_names(title, anchors) + [label_of(title)] * (place == 0):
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
        if words == label_of(title) and random.random() < rate and anchors.count(title) >= _WELL_KNOWN:
            return random.choice(short_names(title, anchors) or [words]), title
        return words, title

    return rewrite(document, mention)
