"""How each candidate fits the text around the mention."""

import math
from itertools import pairwise

import numpy as np
import torch

from genel.kb.words import key_words, words_of
from genel.ranking.features.pairs import Columns, Pair, Pairs, column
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
    repeated, missing, adjacent = column(value for pair in pairs for value in _in_passage(pair)).reshape(-1, 3).T
    return {
        "extras_in_text": column(share_of(p.overlap.extras, p.search.candidates.lookup.words) for p in pairs),
        "extras_repeated": repeated,
        "extras_missing": missing,
        "extras_adjacent": adjacent,
    }


def descriptions(pairs: Pairs) -> Columns:
    words = [
        {word for word in words_of(pairs.lexicon.description(p.entity)) if len(word) > 3}
        - {*words_of(p.reading.surface)}
        for p in pairs
    ]
    found = column(len(own & pair.search.candidates.lookup.words) for own, pair in zip(words, pairs))
    return {"described": column(map(bool, words)), "description_in_text": found / (column(map(len, words)) + 2)}


def similarity(pairs: Pairs) -> Columns:
    near = far = np.zeros(len(pairs))
    if pairs and (model := pairs.similarity):
        text, mentions = Text.of(pairs.documents, model.numbers), np.array([each.mention for each in pairs.searches])
        contexts = model.of_contexts(*(text.around(mentions, np.arange(1, reach + 1)) for reach in (NEAR, FAR)))
        entities, places = np.unique(pairs.entity, return_inverse=True)
        title, description = pairs.lexicon.title, pairs.lexicon.description
        words = [entity_words(title(entity), description(entity), model.numbers) for entity in entities.tolist()]
        near, far = (contexts.numpy()[:, pairs.search] * model.of_entities(torch.tensor(words)).numpy()[places]).sum(2)
    return {
        "similar_near": 4 * near,
        "similar_far": 4 * far,
        "similar_behind": 4 * pairs.behind(near + far),
    }


def length(pairs: Pairs) -> Columns:
    """The less text there is, the less it means that a title's words are missing from it."""
    return {"text_words": np.log1p(pairs.of_search(lambda search: len(search.candidates.lookup.words)).clip(max=200))}


def _in_passage(pair: Pair) -> tuple[float, float, float]:
    passage, own, words = pair.search.candidates.composition, key_words(pair.reading.surface), key_words(pair.title)
    if not passage.counts or not (counts := [passage.counts.get(word, 0) for word in words if word not in own]):
        return 0, 0, 0
    neighbours = [both for both in pairwise(words) if both[0] not in own or both[1] not in own]
    return sum(map(math.log1p, counts)) / len(counts), min(counts.count(0), 4), share_of(neighbours, passage.pairs)


GROUPS = (composing, title_words, descriptions, similarity, length)
