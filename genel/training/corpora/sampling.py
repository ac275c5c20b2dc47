"""Draws a linker's training documents, varied anew each time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from genel.candidates.anchors import Anchors
from genel.documents import Document
from genel.kb.titles import fold
from genel.training.augment.contexts import fragment_of, passage_around, sentences_of, thin_out
from genel.training.augment.names import mark_short_names, shorten_names
from genel.training.augment.noise import add_noise
from genel.training.corpora.links import LinkFile, Links
from genel.training.recipe import Recipe

_PASSAGE = 200, 1500  # characters
_DRAWS = 3  # of passages, of which the one with the most to learn for its length is kept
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


def sample_links(links: Links, count: int, recipe: Recipe, random: Random) -> list[Document]:
    """Passages with `count` links in all. Files are drawn from equally, so a small one of news counts for much."""
    documents: list[Document] = []
    for _ in range(10 * count):
        if count <= 0:
            break
        file = random.choice(links.files)
        passages = [_draw_passage(file, links.anchors, random) for _ in range(_DRAWS)]
        passage = max(passages, key=lambda passage: len(passage.mentions) / (len(passage.text) + 1))
        if passage.mentions:
            parts = _cut_up(passage, recipe, random)
            if random.random() < _FRAGMENTS:
                parts = [fragment_of(each, random.choice(each.mentions), random) for each in sentences_of(passage)]
            documents += (add_noise(part, recipe.noise_rate, random) for part in parts)
            count -= sum(len(part.mentions) for part in parts)
    random.shuffle(documents)
    return documents


def usefulness(words: str, title: str, anchors: Anchors) -> float:
    """The chance that a link is learned. One that copying or the counts get right teaches little."""
    uses = anchors.titles_of(form := fold(words))
    own, total = uses.get(title, (0, 0))[0], sum(count for count, _ in uses.values())
    if form == fold(title):
        return 0.2 if own == total else 0.5
    if own > 50 and own > 0.8 * total:
        return 0.35
    return 0.25 if _is_whim(words, title, anchors) else 1.0


def without_whims(document: Document, anchors: Anchors) -> Document:
    kept = (m for m in document.mentions if not _is_whim(document.surface(m), str(m.title), anchors))
    return replace(document, mentions=tuple(kept))


def _is_whim(words: str, title: str, anchors: Anchors) -> bool:
    """As `won` for an election: words that one editor linked so, and that no user would mark."""
    count, _ = anchors.titles_of(form := fold(words)).get(title, (0, 0))
    return count <= 1 and not words[0].isupper() and form not in fold(title)


def _draw_passage(file: LinkFile, anchors: Anchors, random: Random) -> Document:
    article = file[int(np.searchsorted(file.ends, random.randrange(file.ends[-1]), "right"))]
    if not (document := article.document).mentions:
        return document
    passage = passage_around(document, random.choice(document.mentions), random.randint(*_PASSAGE))
    passage = shorten_names(mark_short_names(passage, article.page, anchors), _SHORTENED, anchors, random)
    kept = (m for m in passage.mentions if random.random() < usefulness(passage.surface(m), str(m.title), anchors))
    return replace(passage, mentions=tuple(kept))


def _cut_up(document: Document, recipe: Recipe, random: Random) -> list[Document]:
    if random.random() >= recipe.sentence_rate:
        return [document]
    return [each for each in sentences_of(document) if len(each.text) > _SHORTEST_SENTENCE] or [document]
