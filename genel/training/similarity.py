"""Trains the similarity on all the links, to pick each one's entity from those of the other links in its batch."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import marisa_trie
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding_bag

from genel.kb.vocabulary import Vocabulary
from genel.kb.words import key_words
from genel.ranking.similarity import FAR, NEAR, NO_WORD, Similarity, Text, entity_words
from genel.runtime.progress import progress_bar
from genel.training.corpora.links import Links

_WORDS, _WIDTH = 80_000, 96
_BATCH, _RATE = 1024, 0.02
_SAMPLED = 20  # of the far words on either side
_DROPOUT = 0.2  # of an entity's words, so that its description counts where its name is unknown


@dataclass(frozen=True)
class _Corpus:
    words: marisa_trie.Trie
    text: Text
    entity: np.ndarray  # [mentions]
    entity_words: np.ndarray  # [entities, ENTITY_WORDS]


def train_similarity(links: Links, vocabulary: Vocabulary, embedding: Tensor, seed: int) -> Similarity:
    """The word vectors start from the principal components of the backbone's `embedding`."""
    corpus = _read(links)
    return _fit(corpus, _first_vectors(corpus.words, vocabulary, embedding).to(embedding.device), seed)


def _read(links: Links) -> _Corpus:
    """Words are numbered as they come, and then again once the commonest are known."""
    numbers: dict[str, int] = defaultdict(count(1).__next__)
    numbering = lru_cache(300_000)(lambda text: [numbers[word] for word in key_words.__wrapped__(text)])
    documents = [file[number].document for file in links.files for number in range(file.split)]
    text, kb = Text.of(documents, numbering), links.kb
    titles: dict[str, int] = defaultdict(count().__next__)
    entity = np.array([titles[str(mention.title)] for document in documents for mention in document.mentions])
    described = np.array([entity_words(each, kb.description(kb.entity(each) or 0), numbering) for each in titles])
    counts = np.bincount(np.concatenate([text.words, described.ravel()]), minlength=len(numbers) + 1).tolist()
    words = marisa_trie.Trie(sorted(numbers, key=lambda word: -counts[numbers[word]])[:_WORDS])
    anew = np.array([NO_WORD, *(words.get(word, -1) + 1 for word in numbers)], np.int32)
    return _Corpus(words, Text(anew[text.words], text.mentions), entity, anew[described])


def _first_vectors(words: marisa_trie.Trie, vocabulary: Vocabulary, embedding: Tensor) -> Tensor:
    tokens = vocabulary.encode_names(["", *map(words.restore_key, range(len(words)))])
    starts = torch.tensor([0, *map(len, tokens[:-1])]).cumsum(0)
    means = embedding_bag(torch.tensor([token for each in tokens for token in each]), embedding.float().cpu(), starts)
    means -= means.mean(0)
    vectors = means @ torch.linalg.eigh(means.T @ means).eigenvectors[:, -_WIDTH:]
    return vectors / vectors.std() * 0.3


def _fit(corpus: _Corpus, vectors: Tensor, seed: int) -> Similarity:
    random = np.random.default_rng(seed)
    maps, sharpness = torch.eye(vectors.shape[1]).repeat(2, 1, 1).to(vectors), vectors.new_full((2, 1, 1), 8.0)
    model = Similarity(corpus.words, vectors.requires_grad_(), maps.requires_grad_())
    optimizer = torch.optim.Adam([vectors, sharpness.requires_grad_()], _RATE, fused=True)
    optimizer.add_param_group({"params": [maps], "lr": _RATE / 10})
    order = random.permutation(len(corpus.entity))
    batches = np.array_split(order, 1 + len(order) // _BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    with progress_bar() as bar:
        for batch in bar.track(batches, description="Similarity"):
            near = corpus.text.around(batch, np.arange(1, NEAR + 1))
            far = corpus.text.around(batch, random.integers(1, FAR + 1, _SAMPLED))
            entities, right = np.unique(corpus.entity[batch], return_inverse=True)
            words = corpus.entity_words[entities]
            words[random.random(words.shape) < _DROPOUT] = NO_WORD
            logits = (sharpness * model.of_contexts(near, far)).sum(0) @ model.of_entities(torch.from_numpy(words)).T
            optimizer.zero_grad()
            cross_entropy(logits, torch.from_numpy(right).to(logits.device)).backward()
            optimizer.step()
            schedule.step()
    return Similarity(corpus.words, vectors.detach().cpu(), maps.detach().cpu())
