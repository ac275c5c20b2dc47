"""Linking to several KBs: what each is called, and which of them answers a mention."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from genel.documents import Document
from genel.errors import GenelError
from genel.inference.links import Scores
from genel.kb.index import KnowledgeBase
from genel.ranking.similarity import FAR, NEAR, Similarity, Text, entity_words

type KbSource = str | Path | None

_BUILT_IN = "wikipedia"
_CHANCE_WEIGHT, _PREFERENCE = 0.4, 0.3  # beside the sum of two cosines; chosen with benchmarks/several_kbs.py


def list_sources(kb: KbSource | Sequence[KbSource]) -> list[KbSource]:
    """None stands for the built-in KB, as `wikipedia` does unless a folder has that name."""
    given = [kb] if isinstance(kb, str | Path | None) else list(kb) or [None]
    return [None if not each or (str(each) == _BUILT_IN and not Path(each).exists()) else each for each in given]


def name_sources(sources: Sequence[KbSource]) -> list[str]:
    """The shortest ends of their paths that tell them apart."""
    paths = [Path(source or _BUILT_IN).parts for source in sources]
    for length in range(1, max(map(len, paths)) + 1):
        if len(set(names := [Path(*parts[-length:]).as_posix() for parts in paths])) == len(names):
            return names
    raise GenelError(f"the KB {max(names, key=names.count)} is named twice")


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
