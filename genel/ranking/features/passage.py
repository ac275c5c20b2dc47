"""How each candidate fits the text around the mention."""

from functools import lru_cache
from itertools import chain

import numpy as np
import torch

from genel.kb.words import words_of
from genel.ranking.features.pairs import Columns, Pairs, column
from genel.ranking.overlap import share_of
from genel.ranking.similarity import FAR, NEAR, Text, entity_words


def composing(pairs: Pairs) -> Columns:
    fits = [pair.search.candidates.composition.fits.get(pair.entity) for pair in pairs]
    composed, score = column(map(bool, fits)), column(fit.score if fit else 0 for fit in fits)
    best = pairs.of_search(lambda search: next((fit.score for fit in search.candidates.composition.fits.values()), 0))
    return {
        "composed": composed,
        "composed_score": score.clip(0, 10),
        "composed_behind": (np.maximum(score - best, -4) + 4) * composed,
        "support": np.log1p(column(fit.support if fit else 0 for fit in fits)),
    }


def title_words(pairs: Pairs) -> Columns:
    """Of the words that a title adds to the mention."""
    passages = [pair.search.candidates.composition for pair in pairs]
    overlaps = [pair.overlap for pair in pairs]
    keys = [overlap.extra_keys if passage.counts else [] for overlap, passage in zip(overlaps, passages)]
    counts = column([passage.counts.get(key, 0) for own, passage in zip(keys, passages) for key in own])
    sizes = np.array(list(map(len, keys)), np.intp)
    owner = np.repeat(np.arange(len(pairs)), sizes)
    adjacent = [
        share_of(o.extra_pairs, passage.pairs) if own else 0 for own, o, passage in zip(keys, overlaps, passages)
    ]
    return {
        "extras_in_text": column(share_of(p.overlap.extras, p.search.candidates.lookup.words) for p in pairs),
        "extras_repeated": np.bincount(owner, np.log1p(counts), len(pairs)) / sizes.clip(min=1),
        "extras_missing": np.bincount(owner, counts == 0, len(pairs)).clip(max=4),
        "extras_adjacent": column(adjacent),
    }


def descriptions(pairs: Pairs) -> Columns:
    words = [_telling_words(pairs.lexicon.description(pair.entity), pair.reading.surface) for pair in pairs]
    found = column([len(own & pair.search.candidates.lookup.words) for own, pair in zip(words, pairs)])
    sizes = column(map(len, words))
    return {"described": sizes > 0, "description_in_text": found / (sizes + 2)}


def similarity(pairs: Pairs) -> Columns:
    near = far = np.zeros(len(pairs))
    if pairs and (model := pairs.similarity):
        text, mentions = Text.of(pairs.documents, model.numbers), np.array([each.mention for each in pairs.searches])
        contexts = model.of_contexts(*(text.around(mentions, np.arange(1, reach + 1)) for reach in (NEAR, FAR)))
        entities, places = np.unique(pairs.entity, return_inverse=True)
        title, description = pairs.kb.title, pairs.lexicon.description
        words = [entity_words(title(entity), description(entity), model.numbers) for entity in entities.tolist()]
        table = np.fromiter(chain.from_iterable(words), np.int64).reshape(len(words), -1)
        vectors = model.of_entities(torch.from_numpy(table)).numpy()
        near, far = np.vecdot(contexts.numpy()[:, pairs.search], vectors[places])
    return {
        "similar_near": 4 * near,
        "similar_far": 4 * far,
        "similar_behind": 4 * pairs.behind(near + far),
    }


def length(pairs: Pairs) -> Columns:
    """The less text there is, the less it means that a title's words are missing from it."""
    return {"text_words": np.log1p(pairs.of_search(lambda search: len(search.candidates.lookup.words)).clip(max=200))}


@lru_cache(50_000)
def _telling_words(description: str, surface: str) -> set[str]:
    return {word for word in words_of(description) if len(word) > 3}.difference(words_of(surface))


GROUPS = (composing, title_words, descriptions, similarity, length)
