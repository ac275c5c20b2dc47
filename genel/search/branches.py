"""The trie on the model's device: which tokens may follow each beam, and how likely each is."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from genel.kb.trie import Trie

ROOT = 0


@dataclass(frozen=True)
class Branches:
    """Ways to extend the beams by a token. Every tensor is [branches]."""

    beam: Tensor
    node: Tensor
    logit: Tensor  # minus infinity for a branch that may not be taken


class DeviceTrie:
    def __init__(self, trie: Trie, closed: np.ndarray, device: torch.device) -> None:
        """No branch enters a node in `closed`."""
        signed = trie.token.view(np.int16) if trie.token.dtype == np.uint16 else trie.token  # torch cannot index uint16
        self._token_bits = np.iinfo(trie.token.dtype).max
        arrays = (trie.first_child, signed, trie.first_name, np.sort(closed).astype(np.int64))
        self._first_child, self._token, self.first_name, self._closed = (torch.from_numpy(a).to(device) for a in arrays)
        self.dead_end = len(trie.token) - 1  # the last node is a leaf
        firsts = np.setdiff1d(np.arange(trie.first_child[ROOT], trie.first_child[ROOT + 1]), closed)
        self._firsts = torch.from_numpy(firsts).to(device)
        self._first_tokens = self.tokens(self._firsts)

    def tokens(self, nodes: Tensor) -> Tensor:
        return self._token.index_select(0, nodes).long() & self._token_bits

    def count_children(self, nodes: Tensor) -> Tensor:
        return (self._first_child[nodes + 1] - self._first_child[nodes]).long()

    def branches(self, nodes: Tensor, children: int, logits: Tensor) -> Branches:
        """Every child of each beam's node, `children` in all. `logits` is [beams, vocabulary]."""
        counts = self.count_children(nodes)
        beam = torch.repeat_interleave(counts, output_size=children)
        shifts = self._first_child[nodes] + counts - counts.cumsum(0)
        node = torch.arange(children, device=nodes.device) + shifts.index_select(0, beam)
        logit = logits.flatten().index_select(0, beam * logits.shape[1] + self.tokens(node))
        if len(self._closed):
            nearest = self._closed[torch.searchsorted(self._closed[:-1], node)]  # `isin` would wait for the device
            logit.masked_fill_(nearest == node, -torch.inf)
        return Branches(beam, node, logit)

    def first_branches(self, nodes: Tensor, count: int, logits: Tensor) -> Branches:
        """The likeliest children of the root, for each beam that stands there. Most tokens are among them."""
        allowed = logits.gather(1, self._first_tokens.expand(len(logits), -1))
        best, places = allowed.topk(min(count, len(self._firsts)))
        beam = torch.arange(len(nodes), device=nodes.device)[:, None].expand_as(best)
        best = best.masked_fill((nodes != ROOT)[:, None], -torch.inf)
        return Branches(beam.flatten(), self._firsts[places].flatten(), best.flatten())
