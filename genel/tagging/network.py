"""The encoder with a CRF on top."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from genel.model.bart import Encoder, counting
from genel.model.pooling import starts_of_runs
from genel.tagging.crf import Crf
from genel.tagging.words import Passage

CONCEPT_TAGS = 3
_DOUBT = -7.0  # the log odds of lying in a mention, from which a word keeps a row of its own


class TaggingNetwork(nn.Module):
    """Where the encoder pools tokens, a *gate* first guesses which words may lie in a mention. Others share rows.

    A second CRF may find concepts, which can overlap the mentions of the first. Its three tags come last.
    """

    def __init__(self, body: Encoder, types: int, features: int, concepts: bool = False) -> None:
        super().__init__()
        self.body, self.tags = body, 2 * types + 1
        self.outputs = self.tags + CONCEPT_TAGS * concepts
        emit = _zeros(body.shape.width + features, self.outputs)
        self.task = nn.ModuleDict({"emit": emit, "crf": Crf(types)} | ({"concepts": Crf(1)} if concepts else {}))
        if body.shape.condense_after:
            self.task["gate"] = _zeros(body.shape.width + features, 1)

    def chains(self, concepts: bool) -> list[tuple[Crf, slice]]:
        """Each CRF, with the place of its tags among all."""
        chains = {"crf": slice(self.tags)} | ({"concepts": slice(self.tags, None)} if concepts else {})
        return [(cast(Crf, self.task[name]), tags) for name, tags in chains.items()]

    def read(self, passages: Sequence[Passage], features: np.ndarray, concepts: bool) -> tuple[Tensor, Tensor | None]:
        """The emissions, [words, tags], and the gate's log odds, [words]. `features` has a row for each word.

        Almost any word may lie in a concept, so with `concepts` the gate is left open.
        """
        firsts = np.cumsum([0, *(len(passage.window.tokens) for passage in passages)])
        words = np.concatenate([first + passage.places for first, passage in zip(firsts, passages)])
        of_tokens = np.zeros((firsts[-1], features.shape[1]), np.float32)
        of_tokens[words] = features
        odds = None

        def divide(states: Tensor) -> list[np.ndarray]:
            nonlocal odds
            guesses = self._apply_layer("gate", states, of_tokens)[:, 0]
            odds = guesses.index_select(0, self.body.tensor(words))
            doubtful = np.ones(len(guesses), bool) if concepts else (guesses > _DOUBT).cpu().numpy()
            return np.split(row_starts(passages, firsts, doubtful), firsts[1:-1])

        encoded = self.body.read([passage.window for passage in passages], divide)
        states = encoded.states.index_select(0, self.body.tensor(encoded.rows[words]))
        return self._apply_layer("emit", states, features), odds

    def forward(self, passages: Sequence[Passage], features: np.ndarray, allowed: np.ndarray, concepts: bool) -> Tensor:
        """An equal share, for each word, of the log probability of its `allowed` tags and of the gate's answers."""
        opens = self.body.tensor(counting([len(passage.places) for passage in passages])) == 0
        wanted = self.body.tensor(allowed).bool()  # [words, tags]
        emissions, odds = self.read(passages, features, concepts)
        chains = [crf(emissions[:, tags], wanted[:, tags], opens) for crf, tags in self.chains(concepts)]
        score = torch.stack(chains).sum()
        if odds is not None:
            inside = wanted[:, 1 : self.tags].any(1)
            known = (inside != wanted[:, 0]).float()
            score = score - binary_cross_entropy_with_logits(odds, inside.float(), known, reduction="sum")
        return (score / len(wanted)).expand(len(wanted))

    def _apply_layer(self, name: str, states: Tensor, features: np.ndarray) -> Tensor:
        own = torch.from_numpy(features).to(states.device, non_blocking=True)
        with torch.autocast(states.device.type, enabled=False):
            return self.task[name](torch.cat([states.float(), own], dim=1))


def row_starts(passages: Sequence[Passage], firsts: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    """For windows end to end, from `firsts`. A word's tokens are never parted, and a window's ends stay alone."""
    places = np.concatenate([first + passage.all_places for first, passage in zip(firsts, passages)])
    kept, starts = doubtful.copy(), np.zeros_like(doubtful)
    kept[firsts[:-1]] = kept[firsts[1:] - 1] = True
    starts[places] = starts_of_runs(kept[places], reach=0)
    return starts


def _zeros(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight), nn.init.zeros_(layer.bias)
    return layer
