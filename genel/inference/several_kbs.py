"""Which of several KBs answers a mention."""

from collections.abc import Sequence

import numpy as np
import torch

from genel.documents import Document
from genel.inference.links import Scores
from genel.kb.index import KnowledgeBase
from genel.ranking.similarity import FAR, NEAR, Similarity, Text, entity_words

_CHANCE_WEIGHT, _PREFERENCE = 0.4, 0.3  # beside the sum of two cosines; chosen with benchmarks/several_kbs.py


def choose_kbs(
    documents: Sequence[Document],
    kbs: Sequence[KnowledgeBase],
    scores: Sequence[Sequence[Scores]],
    similarity: Similarity | None,
) -> list[int]:
    """For each mention, the first KB whose claim is nearly the best. `scores` are by KB, then by mention.

    A claim grows with the chance that the KB has the entity, and with how its best candidate fits the context. The
    chances alone cannot decide, since each KB's are fitted as if there were no other.
    """
    if not scores[0]:
        return []
    chances = np.array([[sum(each.values()) for each in own] for own in scores])  # [KBs, mentions]
    with np.errstate(divide="ignore"):
        claims = _CHANCE_WEIGHT * np.log(chances)
    if similarity:
        text, mentions = Text.of(documents, similarity.numbers), np.arange(len(scores[0]))
        contexts = similarity.of_contexts(*(text.around(mentions, np.arange(1, reach + 1)) for reach in (NEAR, FAR)))
        entities = torch.stack([_best_vectors(kb, own, similarity) for kb, own in zip(kbs, scores)])
        claims += (entities * contexts.sum(0)).sum(2).numpy()
    return (claims >= claims.max(0) - _PREFERENCE).argmax(0).tolist()


def _best_vectors(kb: KnowledgeBase, scores: Sequence[Scores], similarity: Similarity) -> torch.Tensor:
    """[mentions, width]"""
    entities = (max(each, key=each.__getitem__, default=0) for each in scores)
    words = [entity_words(kb.title(entity), kb.description(entity), similarity.numbers) for entity in entities]
    return similarity.of_entities(torch.tensor(words))
