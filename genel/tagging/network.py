"""The encoder with a CRF on top."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from genel.model.bart import Encoder
from genel.model.pooling import starts_of_runs
from genel.tagging.crf import Crf
from genel.tagging.words import Passage

_DOUBT = -7.0  # the log odds of lying in a mention, from which a word keeps a row of its own


class TaggingNetwork(nn.Module):
    """Where the encoder pools tokens, a *gate* first guesses which words may lie in a mention. Others share rows."""

    def __init__(self, body: Encoder, types: int, features: int) -> None:
        super().__init__()
        self.body = body
        self.task = nn.ModuleDict({"emit": _zeros(body.shape.width + features, 2 * types + 1), "crf": Crf(types)})
        if body.shape.condense_after:
            self.task["gate"] = _zeros(body.shape.width + features, 1)

    @property
    def crf(self) -> Crf:
        return self.task["crf"]  # type: ignore[return-value]

    def read(self, passages: Sequence[Passage], features: np.ndarray) -> tuple[Tensor, Tensor | None]:
        """The emissions, [words, tags], and the gate's log odds, [words]. `features` has a row for each word."""
        firsts = np.cumsum([0, *(len(passage.window.tokens) for passage in passages)])
        words = np.concatenate([first + passage.places for first, passage in zip(firsts, passages)])
        of_tokens = np.zeros((firsts[-1], features.shape[1]), np.float32)
        of_tokens[words] = features
        odds = None

        def divide(states: Tensor) -> list[np.ndarray]:
            nonlocal odds
            guesses = self._apply_layer("gate", states, of_tokens)[:, 0]
            odds = guesses[self.body.tensor(words)]
            return list(map(row_starts, passages, np.split((guesses > _DOUBT).cpu().numpy(), firsts[1:-1])))

        encoded = self.body.read([passage.window for passage in passages], divide)
        states = encoded.states.index_select(0, self.body.tensor(encoded.rows[words]))
        return self._apply_layer("emit", states, features), odds

    def forward(self, passages: Sequence[Passage], features: np.ndarray, tags: np.ndarray) -> Tensor:
        """An equal share, for each word, of the log probability of the tags, and of the gate's right answers."""
        opens = self.body.tensor(np.concatenate([np.arange(len(passage.places)) == 0 for passage in passages]))
        (emissions, odds), wanted = self.read(passages, features), self.body.tensor(tags)
        score = self.crf(emissions, wanted, opens.bool())
        if odds is not None:
            score = score - binary_cross_entropy_with_logits(odds, (wanted > 0).float(), reduction="sum")
        return (score / len(tags)).expand(len(tags))

    def _apply_layer(self, name: str, states: Tensor, features: np.ndarray) -> Tensor:
        with torch.autocast(states.device.type, enabled=False):
            return self.task[name](torch.cat([states.float(), torch.from_numpy(features).to(states.device)], dim=1))


def row_starts(passage: Passage, doubtful: np.ndarray) -> np.ndarray:
    """A word's tokens are never parted."""
    starts = np.zeros_like(doubtful)
    starts[passage.all_places] = starts_of_runs(doubtful[passage.all_places], reach=0)
    return starts


def _zeros(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight), nn.init.zeros_(layer.bias)
    return layer
