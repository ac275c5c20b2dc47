"""Draws a linker's training documents, varied anew each time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from random import Random

import numpy as np

from genel.candidates.anchors import Anchors
from genel.documents import Document
from genel.kb.titles import fold
from genel.runtime.batches import batched
from genel.training.augment.contexts import fragment_of, passage_around, sentences_of, thin_out
from genel.training.augment.names import mark_short_names, shorten_names
from genel.training.augment.noise import add_noise
from genel.training.corpora.links import Links
from genel.training.recipe import Recipe

_PASSAGE = 200, 1500  # characters
_GOLDEN = (5**0.5 - 1) / 2
_SHORTENED = 0.25  # of the well-known names
_FRAGMENTS = 0.12  # of the passages
_SHORTEST_SENTENCE = 50  # characters; a row of a table says too little to learn from


def epochs_of(corpus: Sequence[Document], recipe: Recipe, replayed: Sequence[Document]) -> Iterator[Document]:
    """The labelled documents, with the `replayed` ones spread among them."""
    random = Random(recipe.seed)
    for epoch in range(recipe.epochs):
        documents = [add_noise(document, recipe.noise_rate, random) for document in corpus]
        if recipe.noise_rate:  # users mark fewer mentions than a corpus does
            documents = [thin_out(d, 0.3, random) if random.random() < 0.08 else d for d in documents]
        if recipe.sentence_rate:
            documents = [part for document in documents for part in _cut_up(document, recipe, random)]
        documents += replayed[epoch :: recipe.epochs]
        random.shuffle(documents)
        yield from documents


def draw_passage(links: Links, recipe: Recipe, number: int) -> list[Document]:
    """A passage with at least one link, whole or in pieces.

    The numbers step through the corpus by the golden ratio, so any run of them covers it evenly. A file's share goes
    with the root of its size, so that a small one of news counts for more.
    """
    random, anchors = Random(recipe.seed << 40 ^ number), links.anchors
    shares = np.sqrt([file.ends[-1] for file in links.files])
    ends = np.cumulative_sum(shares / shares.sum(), include_initial=True)
    place = (number * _GOLDEN + Random(recipe.seed).random()) % 1
    file = links.files[which := int(np.searchsorted(ends[1:-1], place, "right"))]
    link = min(int((place - ends[which]) / (ends[which + 1] - ends[which]) * file.ends[-1]), file.ends[-1] - 1)
    article = file[row := int(np.searchsorted(file.ends, link, "right"))]
    first = article.document.mentions[link - file.ends[row]]
    passage = passage_around(article.document, first, random.randint(*_PASSAGE))
    passage = shorten_names(mark_short_names(passage, article.page, anchors), _SHORTENED, anchors, random)
    kept = [m for m in passage.mentions if random.random() < usefulness(passage.surface(m), str(m.title), anchors)]
    passage = replace(passage, mentions=tuple(kept) or passage.mentions)
    parts = _cut_up(passage, recipe, random)
    if random.random() < _FRAGMENTS:
        parts = [fragment_of(each, random.choice(each.mentions), random) for each in sentences_of(passage)] or parts
    return [add_noise(part, recipe.noise_rate, random) for part in parts]


def replayed_links(links: Links, recipe: Recipe) -> list[Document]:
    """For the main stage."""
    documents = (document for number in count(-1, -1) for document in draw_passage(links, recipe, number))
    return next(batched(documents, lambda document: len(document.mentions), recipe.replayed_links))


def usefulness(words: str, title: str, anchors: Anchors) -> float:
    """The chance that a link is learned. One that copying or the counts get right teaches little."""
    uses = anchors.titles_of(form := fold(words))
    own, total = uses.get(title, (0, 0))[0], sum(links for links, _ in uses.values())
    if form == fold(title):
        return 0.4 if own == total else 0.8
    if own > 50 and own > 0.8 * total:
        return 0.5
    return 0.4 if _is_whim(words, title, anchors) else 1.0


def without_whims(document: Document, anchors: Anchors) -> Document:
    kept = (m for m in document.mentions if not _is_whim(document.surface(m), str(m.title), anchors))
    return replace(document, mentions=tuple(kept))


def _is_whim(words: str, title: str, anchors: Anchors) -> bool:
    """As `won` for an election: words that one editor linked so, and that no user would mark."""
    links, _ = anchors.titles_of(form := fold(words)).get(title, (0, 0))
    return links <= 1 and not words[0].isupper() and form not in fold(title)


def _cut_up(document: Document, recipe: Recipe, random: Random) -> list[Document]:
    if random.random() >= recipe.sentence_rate:
        return [document]
    return [each for each in sentences_of(document) if len(each.text) > _SHORTEST_SENTENCE] or [document]
