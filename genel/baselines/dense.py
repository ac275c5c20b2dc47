"""BLINK's design: a bi-encoder retrieves, and a cross-encoder reads its best candidates."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from genel.baselines.baseline import KEPT, Baseline, Question
from genel.baselines.encoders import Encoders, entity_text, question_text
from genel.baselines.names import namesakes
from genel.baselines.vectors import open_vectors
from genel.candidates.lookup import Lexicon
from genel.documents import Document
from genel.errors import GenelError

POPULAR = 100_000
SHARPNESS = 30.0  # logits for a unit of cosine
_NONE = 0.4  # a cosine
_NAMESAKES = 12  # that are scored whether or not the index holds them
_REMEMBERED = 100_000
_READ = 6  # candidates


class Dense(Baseline):
    def __init__(self, lexicon: Lexicon, encoders: Encoders, popular: int | None) -> None:
        super().__init__(lexicon)
        if popular is not None and popular < 1:
            raise GenelError(f"popular must be 1 or more, not {popular}")
        self.encoders, self.indexed = encoders, min(popular or POPULAR, len(lexicon.kb))
        self._index, self._bytes = open_vectors(lexicon.kb, encoders, self.indexed)
        self._vectors: dict[int, np.ndarray] = {}
        encoders.embed(["loads it"])

    def facts(self, documents: Sequence[Document]) -> dict[str, Any]:
        within = []
        for document in documents:
            for mention in (mention for mention in document.mentions if mention.title):
                reading, gold = self.lexicon.read(document.surface(mention)), self.kb.entity(str(mention.title))
                question = Question(document, mention, reading, self._limit(mention))
                indexed = gold is not None and gold < self.indexed and question.limit is None
                within.append(indexed or gold in namesakes(question, _NAMESAKES))
        return {
            "bi_encoder": self.encoders.recipe["backbone"],
            "own_index_bytes": self._bytes,
            "entities_embedded": self.indexed,
            "gold_within_reach": sum(within) / len(within),
        }

    def score(self, questions: Sequence[Question]) -> Iterator[dict[int, float]]:
        queries = self.encoders.embed(list(map(question_text, questions)))
        similarities, nearest = self._index.search(queries, KEPT)
        found = [dict(zip(*row)) for row in zip(nearest.tolist(), similarities.tolist())]
        named = [namesakes(question, _NAMESAKES) for question in questions]
        vectors = _recall(self._vectors, sorted({entity for entities in named for entity in entities}), self._embed)
        for question, query, near, entities in zip(questions, queries, found, named):
            near.pop(-1, None)  # which faiss gives where it finds too few
            cosines = near if question.limit is None else {}
            cosines |= {entity: float(vectors[entity] @ query) for entity in entities}
            yield {entity: SHARPNESS * (cosine - _NONE) for entity, cosine in cosines.items()}

    def _embed(self, entities: list[int]) -> np.ndarray:
        return self.encoders.embed([entity_text(self.kb, entity) for entity in entities])


class Rerank(Baseline):
    def __init__(self, dense: Dense) -> None:
        super().__init__(dense.lexicon)
        self._dense = dense
        self._logits: dict[tuple[str, str], float] = {}
        dense.encoders.read([("loads", "it")])

    def facts(self, documents: Sequence[Document]) -> dict[str, Any]:
        return self._dense.facts(documents) | {"cross_encoder": self._dense.encoders.recipe["reranker"], "read": _READ}

    def score(self, questions: Sequence[Question]) -> Iterator[dict[int, float]]:
        """The two encoders' logits are averaged."""
        retrieved = [self.best(logits, _READ) for logits in self._dense.over(self.lexicon).score(questions)]
        pairs = [(question_text(q), entity_text(self.kb, e)) for q, own in zip(questions, retrieved) for e in own]
        logits = _recall(self._logits, pairs, self._dense.encoders.read)
        read = map(logits.__getitem__, pairs)
        for own in retrieved:
            yield {entity: (own[entity] + logit) / 2 for entity, logit in zip(own, islice(read, len(own)))}


def _recall[K, V](memory: dict[K, V], keys: Sequence[K], compute: Callable[[list[K]], Iterable[V]]) -> dict[K, V]:
    """A value for each key. Those that `memory` lacks are computed in one batch, and remembered."""
    values = {key: value for key in keys if (value := memory.get(key)) is not None}
    if new := [key for key in dict.fromkeys(keys) if key not in values]:
        values.update(zip(new, compute(new)))
    if len(memory) > _REMEMBERED:
        memory.clear()
    memory.update(values)
    return values
