"""BM25 of the mention against every name, plus that of the document against each candidate's description."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import bm25s
import marisa_trie
import numpy as np

from genel.baselines.baseline import Baseline, Question
from genel.candidates.lookup import Lexicon
from genel.documents import Document
from genel.kb.index import Kind, KnowledgeBase
from genel.kb.titles import unqualified
from genel.kb.vocabulary import Vocabulary
from genel.kb.words import key_words, words_of
from genel.runtime.progress import console
from genel.storage.cache import cache_folder
from genel.storage.checksums import digest
from genel.storage.store import Store

_STORE = Store("bm25", version=2, command="genel predict --system bm25")
_NAMES = 200  # the best of which are scored with their descriptions
_SHARPNESS, _NONE = 2.0, 6.0
_DESCRIPTION_WEIGHT, _POPULARITY_WEIGHT = 0.1, 0.2  # beside the name's score, in which namesakes tie
Texts = Iterable[tuple[int, str]]  # each with its entity


class _Index:
    """bm25s scores the terms. Its own `retrieve` passes over every text for each query, so postings are summed here."""

    def __init__(self, kb: KnowledgeBase, kind: str, texts: Callable[[KnowledgeBase], Texts]) -> None:
        folder = cache_folder("bm25", digest(_STORE.version, kb.manifest, kind)[:16])

        def build(files: Path) -> None:
            console.print(f"Building the BM25 index of the {kind} in {folder}")
            _build(texts(kb), files)

        manifest, files = _STORE.open_or_build(folder, build)
        self.bytes = sum(manifest["files"].values())
        self._scores = bm25s.BM25.load(files, mmap=True, load_vocab=False).scores
        self._words = marisa_trie.Trie().mmap(str(files / "words.marisa"))
        self._terms, self.entities = (np.load(files / f"{name}.npy", mmap_mode="r") for name in ("terms", "entities"))

    def search(self, words: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """The texts that have any of the words, in order, and their scores."""
        terms = [self._terms[self._words[word]] for word in sorted(set(words)) if word in self._words]
        spans = [slice(0, 0), *(slice(*self._scores["indptr"][term : term + 2]) for term in terms)]
        texts, scores = (np.concatenate([self._scores[part][span] for span in spans]) for part in ("indices", "data"))
        distinct, places = np.unique(texts, return_inverse=True)
        return distinct, np.bincount(places, scores)


class Bm25(Baseline):
    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__(lexicon)
        self._names = _Index(lexicon.kb, "names", _names)
        self._descriptions = _Index(lexicon.kb, "descriptions", _descriptions)
        self._match = lru_cache(20_000)(self._match_names)

    def facts(self, documents: Sequence[Document]) -> dict[str, Any]:
        return {"own_index_bytes": self._names.bytes + self._descriptions.bytes}

    def score(self, questions: Sequence[Question]) -> Iterator[dict[int, float]]:
        document = None
        for question in questions:
            if question.document is not document:
                document = question.document
                texts, fits = self._descriptions.search(_terms(document.text))
                described, fits = np.concat([self._descriptions.entities[texts], [len(self.kb)]]), np.pad(fits, (0, 1))
            scores = self._match(question.reading.surface, None if question.limit is None else tuple(question.limit))
            if question.limit is None:  # an anchor is as good a name as any
                scores = scores | dict.fromkeys(question.reading.usual, max(scores.values(), default=_NONE))
            places = np.searchsorted(described, entities := list(scores))
            more = _DESCRIPTION_WEIGHT * np.log1p(fits[places] * (described[places] == entities))
            more += _POPULARITY_WEIGHT * self.kb.prominence[entities]
            yield {e: _SHARPNESS * (scores[e] + own) - _NONE for e, own in zip(entities, more.tolist())}

    def _match_names(self, surface: str, limit: tuple[int, ...] | None) -> dict[int, float]:
        """The score of each entity's best name."""
        texts, scores = self._names.search(_terms(surface))
        entities = self._names.entities[texts]
        places = np.arange(len(texts)) if limit is None else np.flatnonzero(np.isin(entities, limit))
        if len(places) > _NAMES:
            places = places[scores[places] >= np.partition(scores[places], -_NAMES)[-_NAMES]]
        places = places[np.lexsort((-entities[places], scores[places]))][-_NAMES:]
        return dict.fromkeys(limit or (), 0.0) | dict(zip(entities[places].tolist(), scores[places].tolist()))


def _terms(text: str) -> tuple[str, ...]:
    return key_words.__wrapped__(text) or words_of(text)  # a KB's names do not recur, and would empty the cache


def _names(kb: KnowledgeBase) -> Texts:
    """Titles, redirects and aliases, less their qualifiers."""
    for title, entity in kb.titles_and_redirects():
        yield entity, unqualified(title)
    pairs = np.flatnonzero(kb.name_kinds == Kind.ALIAS)
    vocabulary = Vocabulary.of_backbone(kb.manifest["tokenizer"]["name"])
    for pair, name in zip(pairs.tolist(), (np.searchsorted(kb.name_entities.start, pairs, "right") - 1).tolist()):
        yield kb.name_entities.values.item(pair), vocabulary.decode_name(kb.name_tokens(name))
    for each in kb.changes.added:
        yield from ((each.entity, unqualified(name)) for name in (each.title, *each.aliases))


def _descriptions(kb: KnowledgeBase) -> Texts:
    """In the order of their entities."""
    for entity in sorted({*kb.described().tolist(), *kb.changes.of_entity}):
        yield entity, kb.description(entity)


def _build(texts: Texts, files: Path) -> None:
    numbers = {"": 0}
    entities, corpus = [-1], [[0]]  # bm25s takes no empty corpus
    for entity, text in texts:
        entities.append(entity)
        corpus.append([numbers.setdefault(word, len(numbers)) for word in _terms(text)])
    retriever = bm25s.BM25(csc_backend="scipy")
    retriever.index((corpus, numbers), show_progress=False)
    retriever.vocab_dict = {}  # a marisa trie opens faster
    retriever.save(files)
    words = marisa_trie.Trie(numbers)
    (files / "words.marisa").write_bytes(words.tobytes())
    np.save(files / "terms.npy", np.array([numbers[words.restore_key(key)] for key in range(len(words))], np.int32))
    np.save(files / "entities.npy", np.array(entities, np.int32))
