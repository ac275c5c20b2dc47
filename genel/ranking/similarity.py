"""A learned similarity between a mention's context and an entity's title and description.

Both sides are sums of word vectors. A transformer for each candidate would cost more than the generator does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Self

import marisa_trie
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from genel.documents import Document
from genel.kb.words import key_words
from genel.model.saved import write_tensors

NEAR, FAR = 6, 100  # key words on either side of a mention
NO_WORD = 0  # the number of padding and of unknown words, whose vector counts for nothing
ENTITY_WORDS = 20
_OWN_WORDS = 4  # of a mention, that are hidden wherever they recur
Numbering = Callable[[str], Sequence[int]]  # from text to the numbers of its key words


@dataclass(frozen=True)
class Text:
    """The key words of some documents, end to end."""

    words: np.ndarray  # [words]
    mentions: np.ndarray  # [mentions, 4]; where its document starts, where it starts and ends, where its document ends

    @classmethod
    def of(cls, documents: Sequence[Document], numbering: Numbering) -> Self:
        words, mentions = [NO_WORD], []
        for document in documents:
            cuts = sorted({0, len(document.text), *(edge for m in document.mentions for edge in (m.start, m.end))})
            place = {0: len(words)}
            for start, end in pairwise(cuts):
                words += chain.from_iterable(map(numbering, document.text[start:end].split()))
                place[end] = len(words)
            mentions += [(place[0], place[m.start], place[m.end], len(words)) for m in document.mentions]
        return cls(np.array(words, np.int32), np.array(mentions, np.int64).reshape(-1, 4))

    def around(self, mentions: np.ndarray, distances: np.ndarray) -> Tensor:
        """The words this far before and after each mention, but for its own: [mentions, 2 * distances]."""
        first, start, end, last = self.mentions[mentions].T[:, :, None]
        places = np.hstack([start - distances, end - 1 + distances])
        words = self.words[places * ((first <= places) & (places < last))]
        own = start + np.arange(_OWN_WORDS)
        for column in self.words[own * (own < end)].T:
            words[words == column[:, None]] = NO_WORD
        return torch.from_numpy(words)


@dataclass(frozen=True)
class Similarity:
    words: marisa_trie.Trie  # a word's number is its key plus 1
    vectors: Tensor  # [words + 1, width]
    maps: Tensor  # [2, width, width]; from the near and the far context to where the entities lie

    @cached_property
    def numbers(self) -> Numbering:
        return lru_cache(50_000)(lambda text: [self.words.get(word, -1) + 1 for word in key_words(text)])

    def of_contexts(self, near: Tensor, far: Tensor) -> Tensor:
        """[near or far, mentions, width], of length 1."""
        return normalize(torch.stack([self._sums(near), self._sums(far)]) @ self.maps, dim=2)

    def of_entities(self, words: Tensor) -> Tensor:
        """[entities, width], of length 1."""
        return normalize(self._sums(words))

    def _sums(self, words: Tensor) -> Tensor:
        return embedding_bag(words.to(self.vectors.device), self.vectors, mode="sum", padding_idx=NO_WORD)

    def save(self, folder: Path) -> None:
        """Each vector is stored in int8, with its scale."""
        scales = self.vectors.abs().amax(1, keepdim=True).clamp(min=1e-9) / 127
        tensors = {"levels": (self.vectors / scales).round().to(torch.int8), "scales": scales, "maps": self.maps}
        write_tensors(tensors, folder / "similarity.safetensors")
        self.words.save(str(folder / "similarity.marisa"))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """None for a model that was trained without links."""
        if not (path := folder / "similarity.safetensors").exists():
            return None
        tensors = load_file(path)
        words = marisa_trie.Trie().mmap(str(folder / "similarity.marisa"))
        return cls(words, tensors["levels"] * tensors["scales"], tensors["maps"])


def entity_words(title: str, description: str, numbering: Numbering) -> list[int]:
    """`ENTITY_WORDS` of them, with padding."""
    return [*numbering(f"{title} {description[:200]}"), *[NO_WORD] * ENTITY_WORDS][:ENTITY_WORDS]
