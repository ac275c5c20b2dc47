"""The encoder reads both sentences at once, and the word's two states are compared."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from genel.formats.wic import Uses
from genel.kb.vocabulary import Vocabulary
from genel.model.bart import Encoder
from genel.model.windows import Window, cut_windows
from genel.runtime.batches import BATCH_TOKENS
from genel.runtime.device import map_batches

_SHARPNESS = 8.0  # logits for a unit of cosine


class SenseNetwork(nn.Module):
    def __init__(self, body: Encoder) -> None:
        super().__init__()
        self.body = body
        self.task = nn.Linear(body.shape.width, 1)
        nn.init.zeros_(self.task.weight)
        nn.init.constant_(self.task.bias, -0.85 * _SHARPNESS)

    def logits(self, windows: Sequence[Window]) -> Tensor:
        """Of the senses being the same, for each window's two queries."""
        uses = self.body.pool(self.body.read(windows), windows).float()  # [2 * windows, width]
        with torch.autocast(uses.device.type, enabled=False):
            first, second = uses[::2], uses[1::2]
            return _SHARPNESS * functional.cosine_similarity(first, second) + self.task((first - second).abs())[:, 0]

    def forward(self, windows: Sequence[Window], same: Sequence[bool]) -> Tensor:
        return functional.logsigmoid(self.logits(windows) * (2 * self.body.tensor(same) - 1))

    @torch.inference_mode()
    def judge(self, pairs: Sequence[Uses], vocabulary: Vocabulary, size: int) -> np.ndarray:
        """The mean logit of each pair's two orders."""
        windows = [window for pair in pairs for window in both_orders(pair, vocabulary, size)]
        order = sorted(range(len(windows)), key=lambda place: len(windows[place].tokens))
        logits = np.empty(len(windows))
        device, by_length = self.body.device, [windows[place] for place in order]
        scored = map_batches(
            lambda batch: self.logits(batch).tolist(),
            by_length,
            lambda window: len(window.tokens),
            BATCH_TOKENS[device.type],
            device,
        )
        logits[order] = list(scored)
        return logits.reshape(-1, 2).mean(1)


def both_orders(pair: Uses, vocabulary: Vocabulary, size: int) -> tuple[Window, Window]:
    first, second = (cut_windows(use, vocabulary, size // 2)[0] for use in pair)
    return _join(first, second), _join(second, first)


def _join(first: Window, second: Window) -> Window:
    """`<s> first </s></s> second </s>`"""
    (query,), shift = second.queries, len(first.tokens)
    queries = [*first.queries, replace(query, start=query.start + shift, end=query.end + shift)]
    tokens = np.r_[first.tokens, first.tokens[-1], second.tokens[1:]]
    return Window(tokens, np.r_[first.marks, second.marks], queries)
