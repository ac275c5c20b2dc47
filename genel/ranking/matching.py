"""The features that depend only on a mention's words and a candidate, and so serve every document."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from genel.candidates.acronyms import initials_of
from genel.candidates.lookup import NOT_ALIAS, OWNS, Lexicon, words_of
from genel.kb.index import Kind, Page
from genel.kb.titles import capitalised, fold, label_of, stem_of
from genel.kb.words import key_words
from genel.ranking.topics import Topic, Topics

# In the order in which `Matcher` gives them, each with its group.
OF_NAME = {
    "same_title": "match",
    "title_form": "match",
    "label_form": "match",
    "stem_form": "match",
    "inflected": "match",
    "mention_covered": "match",
    "title_covered": "match",
    "same_last_word": "match",
    "initials": "match",
    "letters_shared": "match",
    "qualified": "match",
    "dated": "match",
    "title_lower": "match",
    "mention_lower": "match",
    "mention_upper": "match",
    "mention_words": "match",
    "ambiguity": "match",
    "same_first_word": "match",
    "owned": "match",
    "redirect": "aliases",
    "alias": "aliases",
    "disambiguation": "pages",
    "primary": "pages",
    "siblings": "pages",
    "overshadowed": "popularity",
    "prominence": "popularity",
    "outshone": "popularity",
    "entity_count": "counts",
    "form_share": "counts",
    "form_count": "counts",
    "extras_rarity": "rarity",
    "lacking_rarity": "rarity",
}
# Flags are slow to combine, and this runs for every candidate.
_REDIRECT, _ALIAS = int(Kind.REDIRECT), int(Kind.ALIAS)
_DISAMBIGUATION, _PRIMARY, _OVERSHADOWED = int(Page.DISAMBIGUATION), int(Page.PRIMARY), int(Page.OVERSHADOWED)


@dataclass(frozen=True, slots=True)
class Match:
    features: tuple[float, ...]
    stem: str
    qualified: bool
    extras: tuple[str, ...]  # the title's words that the mention lacks
    described: frozenset[str]  # the description's longer words, likewise
    key_extras: tuple[str, ...]
    key_pairs: tuple[tuple[str, str], ...]  # neighbours in the title, of which one at least is such an extra
    topic: Topic
    distance: int  # 0 if the mention names the entity, 1 if the title has all its words, and otherwise 2


@dataclass(frozen=True, slots=True)
class _Name:
    """What is the same for all of a mention's candidates."""

    words: tuple[str, ...]
    letter_pairs: list[str]
    owned: bool
    fame: float | None  # of the best-known entity with this very name
    count: int  # of training documents


class Matcher:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self.kb = lexicon, lexicon.kb
        self.topics = Topics(self.kb)
        self.match = lru_cache(50_000)(self._compare)
        self._name = lru_cache(100)(self._describe)

    def _compare(self, surface: str, entity: int) -> Match:
        kb, reading, name = self.kb, self.lexicon.read(surface), self._name(surface)
        title, kind, page = kb.title(entity), reading.named.get(entity, 0), kb.page.item(entity)
        label, stem = label_of(title), stem_of(title)
        forms = {text: fold(text) for text in {title, label, stem}}
        words, title_words, stem_words = name.words, words_of(title), words_of(stem)
        extras = tuple([word for word in title_words if word not in words])
        prominence, description = kb.prominence.item(entity), kb.description(entity)
        own, keys, rarity = key_words(surface), key_words(title), self.topics.rarity
        key_extras = tuple([word for word in keys if word not in own])
        covered = share_of(words, title_words)
        features = (
            capitalised(surface) == title,
            forms[title] == reading.form,
            forms[label] == reading.form,
            forms[stem] == reading.form,
            bool(reading.inflected.get(entity, 0) & NOT_ALIAS),
            covered,
            share_of(stem_words, words),
            words[-1:] == stem_words[-1:],
            initials_of(label) == reading.form,
            share_of(name.letter_pairs, forms[label]),
            label != title,
            any(map(str.isdigit, extras)),
            label[1:].islower() and " " in label,
            surface.islower(),
            surface.isupper(),
            math.log(max(min(len(words), 5), 1)),
            math.log1p(len(reading.named)),
            words[:1] == stem_words[:1],
            name.owned,
            bool(kind & _REDIRECT),
            bool(kind & _ALIAS),
            bool(page & _DISAMBIGUATION),
            bool(page & _PRIMARY),
            math.log1p(kb.siblings.item(entity)),
            bool(page & _OVERSHADOWED),
            min(prominence, 10),
            0.0 if name.fame is None else max(min(name.fame - prominence, 6), -6),
            math.log1p(self.lexicon.counts.get(entity, 0)),
            reading.trained.get(entity, 0) / (name.count + 0.5),
            math.log1p(name.count),
            min(sum(map(rarity, key_extras)) / 10, 4),
            min(sum([rarity(word) for word in own if word not in keys]) / 10, 3),
        )
        described = frozenset([w for w in words_of(description) if len(w) > 3 and w not in words])
        key_pairs = tuple([pair for pair in pairwise(keys) if pair[0] not in own or pair[1] not in own])
        topic = self.topics.of(title, description, without=own)
        distance = 0 if kind or entity in reading.inflected else 1 if covered == 1 else 2
        return Match(features, stem, stem != title, extras, described, key_extras, key_pairs, topic, distance)

    def _describe(self, surface: str) -> _Name:
        kb, reading = self.kb, self.lexicon.read(surface)
        owner, rival = (next((e for e, kind in reading.named.items() if kind & of), None) for of in (OWNS, NOT_ALIAS))
        return _Name(
            words_of(surface),
            [first + second for first, second in pairwise(reading.form[:41])],
            owner is not None and not kb.is_list(owner),
            None if rival is None else kb.prominence.item(rival),
            sum(reading.trained.values()),
        )


def share_of(items: Sequence[Any], among: Container[Any]) -> float:
    return sum(map(among.__contains__, items)) / len(items) if items else 0.0
