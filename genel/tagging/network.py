"""The encoder with a CRF on top."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from genel.model.bart import Encoder
from genel.tagging.crf import Crf
from genel.tagging.words import Passage


class TaggingNetwork(nn.Module):
    def __init__(self, body: Encoder, types: int, features: int) -> None:
        super().__init__()
        self.body = body
        emit = nn.Linear(body.shape.width + features, 2 * types + 1)
        nn.init.zeros_(emit.weight), nn.init.zeros_(emit.bias)
        self.task = nn.ModuleDict({"emit": emit, "crf": Crf(types)})

    @property
    def crf(self) -> Crf:
        return self.task["crf"]  # type: ignore[return-value]

    def emissions(self, passages: Sequence[Passage], features: np.ndarray) -> Tensor:
        """[words, tags], from the state of each word's first token and its row of `features`."""
        states = self.body.read([passage.window for passage in passages]).states
        firsts = np.cumsum([0, *(len(passage.window.tokens) for passage in passages)])
        rows = self.body.tensor(np.concatenate([first + p.places for first, p in zip(firsts, passages)]))
        inputs = torch.cat([states.index_select(0, rows).float(), torch.from_numpy(features).to(states.device)], dim=1)
        with torch.autocast(states.device.type, enabled=False):
            return self.task["emit"](inputs)

    def forward(self, passages: Sequence[Passage], features: np.ndarray, tags: np.ndarray) -> Tensor:
        """An equal share, for each word, of the log probability of the tags."""
        opens = self.body.tensor(np.concatenate([np.arange(len(passage.places)) == 0 for passage in passages]))
        score = self.crf(self.emissions(passages, features), self.body.tensor(tags), opens.bool())
        return (score / len(tags)).expand(len(tags))
