"""Titles that are composed of a mention's words and its passage's: `Marion County, Alabama` for `Marion`."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from genel.documents import Document
from genel.kb.index import KnowledgeBase
from genel.kb.words import TitleWords, key_words

_PASSAGE, _LEAD = 5000, 200  # characters
_KEPT, _SCORED = 10, 4  # titles for a mention
_MARGIN = 1.5  # of score
_LEAST_COVERED = 0.5  # of the mention's words, by their rarity


@dataclass(frozen=True, slots=True)
class Fit:
    score: float
    support: int  # other mentions that make a title with the same further words


@dataclass(frozen=True, slots=True)
class Composition:
    fits: dict[int, Fit]  # by entity, best first
    counts: Counter[str]  # the passage's key words
    pairs: set[tuple[str, str]]  # those that stand side by side

    def best(self) -> list[int]:
        """The entities that are worth scoring."""
        leaders = list(islice(self.fits.items(), _SCORED))
        return [entity for entity, fit in leaders if fit.score > leaders[0][1].score - _MARGIN]


NOTHING = Composition({}, Counter(), set())


def compose_titles(document: Document, kb: KnowledgeBase) -> dict[str, Composition]:
    """For each distinct surface, from the passage where it first stands and the document's first words."""
    text, passage_of = document.text, {}
    size = -(-len(text) // (1 + len(text) // _PASSAGE))
    for mention in reversed(document.mentions):
        passage_of[document.surface(mention)] = mention.start // size
    passages = defaultdict(list)
    for surface, number in passage_of.items():
        passages[number].append(surface)
    compositions: dict[str, Composition] = {}
    for number, surfaces in passages.items():
        first = number * size
        pieces = f"{text[: min(first, _LEAD)]} {text[max(first - _LEAD, 0) : first + size + _LEAD]}".split()
        words = [word for piece in pieces for word in key_words(piece)]
        names = {surface: tuple(sorted(set(key_words(surface[:200])))) for surface in surfaces}
        distinct = list(dict.fromkeys(names.values()))
        counts = Counter(words) | Counter({word for name in distinct for word in name})
        fits = dict(zip(distinct, _fit(distinct, counts, kb.words, kb))) if kb.words else {}
        pairs = set(pairwise(words))
        compositions |= {surface: Composition(fits.get(name, {}), counts, pairs) for surface, name in names.items()}
    return compositions


def _fit(
    names: Sequence[Sequence[str]], counts: Counter[str], words: TitleWords, kb: KnowledgeBase
) -> list[dict[int, Fit]]:
    known = words.numbers_of(counts)
    found = words.find(np.fromiter(known.values(), np.intp, len(known)))
    place = {word: place for place, word in enumerate(known)}
    rarities = np.concat([words.rarity[list(known.values())], [0.0]])
    shares = np.zeros((len(known) + 1, len(names)), np.float32)  # of each name that each word is
    for number, spelled in enumerate(names):
        own = [place[word] for word in spelled if word in place]
        unknown = math.log(len(kb)) * (len(spelled) - len(own))  # a word of no title is as rare as any
        shares[own, number] = rarities[own] / (rarities[own].sum() + unknown)
    covered = np.zeros((len(found.entities), len(names)), np.float32)
    for column in found.places.T:
        covered += shares[column]
    title, name = np.nonzero(covered >= _LEAST_COVERED)

    covered, places, numbers = covered[title, name], found.places[title], found.words[title]
    rarity = words.rarity[numbers]
    extra = (rarity > 0) & (shares[places, name[:, None]] == 0)
    extras, whole = extra.sum(1), covered > 0.99
    patterns = ((numbers + np.int64(1)) ** 3 * extra).sum(1)  # a hash of the set of further words
    support = _support(patterns, name, whole & (extras > 0))
    frequency = np.log1p([*map(counts.__getitem__, known), 0])[places]
    entities = found.entities[title]
    score = (
        9 * (covered - 1)
        + 1.2 * (frequency * extra).sum(1) / extras.clip(min=1)
        + 0.1 * (np.where(frequency > 0, rarity, -rarity) * extra).sum(1)
        + 1.5 * np.log1p(support)
        + 2 * (extras == 0)
        + 0.5 * kb.prominence[entities]
    )
    order = np.lexsort((-score, name))
    order = order[np.arange(len(order)) - np.searchsorted(name[order], name[order]) < _KEPT]
    fits: list[dict[int, Fit]] = [{} for _ in names]
    for number, entity, *fit in zip(*(column[order].tolist() for column in (name, entities, score, support))):
        if entity not in kb.hidden:
            fits[number][entity] = Fit(*fit)
    return fits


def _support(patterns: np.ndarray, name: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """For each pair of a title and a name, how many other names have a title of the same pattern."""
    distinct, pattern = np.unique(patterns, return_inverse=True)
    names = np.unique(pattern[valid] << 32 | name[valid]) >> 32
    return (np.bincount(names, minlength=len(distinct))[pattern] - valid).clip(min=0)
