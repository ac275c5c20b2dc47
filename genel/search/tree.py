"""Runs the decoder over a growing tree of tokens, in which a shared prefix is computed and stored once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from genel.model.bart import Bart, Memory


@dataclass(frozen=True)
class Frontier:
    """Tokens to add to the tree, window by window. The host knows their counts, so it need not ask the device."""

    tokens: Tensor  # [rows]
    parents: Tensor  # [rows, depth]; the path to each one's parent
    per_window: Sequence[int]
    ancestors: int  # of all the rows together


class Tree:
    """A row is one token of the tree. Its path lists the rows from the root down to it, padded in front with -1."""

    def __init__(self, model: Bart, memory: Memory) -> None:
        self.model, self.memory = model, memory
        self.rows = 0
        self.heads = model.shape.decoder_heads
        self.cache = self._new_cache(16 * len(memory.span_embeddings))

    def prefill(self, prompts: Sequence[Sequence[int]], windows: Sequence[int]) -> Tensor:
        """Add each prompt, to be read against its window, and return their paths. `windows` must be in order."""
        row_of: dict[tuple[int, ...], int] = {}
        paths = np.full((len(prompts), max(map(len, prompts))), -1)
        tokens: list[int] = []
        parents = []
        per_window = [0] * sum(self.memory.groups)
        for path, prompt, window in zip(paths, prompts, windows):
            rows: list[int] = []
            for token in prompt:
                key = (window, rows[-1] if rows else -1, token)
                if key not in row_of:
                    row_of[key] = len(tokens)
                    tokens.append(token)
                    parents.append([-1] * (len(path) - 1 - len(rows)) + rows)
                    per_window[window] += 1
                rows.append(row_of[key])
            path[-len(rows) :] = rows
        tensor, padded = self.model.tensor, np.array(parents)
        self.extend(Frontier(tensor(tokens), tensor(padded), per_window, int((padded >= 0).sum())), 0.0, keys_only=True)
        return tensor(paths)

    def extend(
        self, frontier: Frontier, span_embeddings: Tensor | float, keys_only: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Add the frontier, and return their states and their paths."""
        first, self.rows = self.rows, self.rows + len(frontier.tokens)
        if self.rows > self.cache.shape[2]:
            smaller, self.cache = self.cache, self._new_cache(2 * self.rows)
            self.cache[:, :, :first] = smaller[:, :, :first]
        paths = torch.cat([frontier.parents, torch.arange(first, self.rows, device=self.model.device)[:, None]], dim=1)
        reader = _PathReader(paths, frontier.ancestors + len(paths), self.heads)

        def past(layer: int, triples: Tensor) -> Tensor:
            keys, values = self.cache[layer]
            keys[first : self.rows], values[first : self.rows] = triples[:, 1], triples[:, 2]
            return reader.attend(triples[:, 0], keys, values)

        positions = reader.depths - 1
        return self.model.decode(
            frontier.tokens, positions, span_embeddings, self.memory, frontier.per_window, past, keys_only
        ), paths

    def _new_cache(self, rows: int) -> Tensor:
        """[layers, keys or values, rows, heads, head width]"""
        shape = self.model.shape
        return self.memory.span_embeddings.new_empty(
            shape.decoder_layers, 2, rows, self.heads, shape.width // self.heads
        )


class _PathReader:
    """Attention along paths of unequal length, which touches only the rows that are on them."""

    def __init__(self, paths: Tensor, pairs: int, heads: int) -> None:
        real = paths >= 0
        self.shape = paths.shape
        self.depths = real.sum(1)
        self.places = real.flatten().nonzero_static(size=pairs)[:, 0]  # [pairs]
        self.readers = self.places // paths.shape[1]
        self.read = paths.flatten()[self.places]
        # One bag for each head and row, head by head.
        head = self.head = torch.arange(heads, device=paths.device)[:, None]
        self.bag_rows = (self.read * heads + head).flatten()
        self.bag_starts = (self.depths.cumsum(0) - self.depths + head * pairs).flatten()

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        rows, heads, width = queries.shape
        scores = queries.new_full((self.shape.numel(), heads), -torch.inf)
        scores.index_copy_(0, self.places, self._products(queries * width**-0.5, keys))
        weights = (
            scores.view(*self.shape, heads).softmax(1).flatten(0, 1).index_select(0, self.places)
        )  # [pairs, heads]
        mixed = embedding_bag(
            self.bag_rows, values.flatten(0, 1), self.bag_starts, mode="sum", per_sample_weights=weights.T.flatten()
        )
        return mixed.view(heads, rows, width).transpose(0, 1).flatten(1)

    def _products(self, queries: Tensor, keys: Tensor) -> Tensor:
        """Of each pair's query and key: [pairs, heads]."""
        if queries.is_cuda:  # where the kernel below lacks bfloat16
            return keys.index_select(0, self.read).mul_(queries.index_select(0, self.readers)).sum(-1)
        # The gradient of `embedding_bag`'s weights is these very products, and copies no rows.
        key_rows, query_rows = self._by_head
        dot = torch.ops.aten._embedding_bag_per_sample_weights_backward
        products = dot(queries.flatten(0, 1), keys.flatten(0, 1), key_rows, self.bag_starts, query_rows, 0)
        return products.view(len(self.read), -1)

    @cached_property
    def _by_head(self) -> list[Tensor]:
        return [(rows * len(self.head) + self.head).T.flatten() for rows in (self.read, self.readers)]
