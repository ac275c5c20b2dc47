"""A linear-chain CRF over IOB2 tags. Tag 0 is O; type t has the tags 2t + 1 for B and 2t + 2 for I."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

Span = tuple[int, int, int]  # the first word, the word after the last, and the type
_BARRED = 30.0  # taken from the log odds of a tag that is not allowed; finite, so that labels which conflict do no harm


def tags_of(spans: Iterable[Span], words: int) -> np.ndarray:
    """Of spans that overlap, the longest gets its tags."""
    tags = np.zeros(words, np.int64)
    for start, end, kind in sorted(spans, key=lambda span: (span[0] - span[1], span)):
        if start < end and not tags[start:end].any():
            tags[start], tags[start + 1 : end] = 2 * kind + 1, 2 * kind + 2
    return tags


class Crf(nn.Module):
    def __init__(self, types: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(2 * types + 1, 2 * types + 1))  # [from, to]

    def forward(self, emissions: Tensor, allowed: Tensor, opens: Tensor) -> Tensor:
        """The log probability that every word has one of its `allowed` tags, [words, tags].

        `opens` is true where a chain starts, with any tag; the first word does.
        """
        both = torch.stack([emissions, emissions - _BARRED * ~allowed], 1).double()
        moves = self._moves().where(~opens[:, None, None, None], 0)
        steps = moves + both[:, :, None]  # [words, 2, from, to]
        # The sum over all paths is a product of matrices, taken in pairs so that it needs few rounds.
        peaks = [steps.detach().amax((2, 3), keepdim=True)]
        matrices = (steps - peaks[0]).exp()
        while len(matrices) > 1:
            paired, odd = matrices.split([len(matrices) // 2 * 2, len(matrices) % 2])
            matrices = torch.cat([torch.matmul(*paired.unflatten(0, (-1, 2)).unbind(1)), odd])
            peak = matrices.detach().amax((2, 3), keepdim=True)
            matrices = matrices / peak
            peaks.append(peak.log())
        every, right = torch.cat(peaks).sum((0, 2, 3)) + matrices[0, :, 0].sum(1).log()
        return (right - every).float()

    def likely_spans(self, emissions: np.ndarray, least: float) -> Iterator[tuple[Span, float]]:
        """Each span whose probability, summed over all the ways to tag the other words, is above `least`."""
        moves = self._moves().detach().double().exp().cpu().numpy()
        odds = np.exp((emissions - emissions.max(1, keepdims=True)).astype(np.float64).clip(min=-200))  # [words, tags]
        forward, backward = np.empty_like(odds), np.empty_like(odds)
        sums = np.empty(len(odds))
        arriving = (moves[0] > 0).astype(float)
        for word, row in enumerate(odds):
            reached = arriving * row
            sums[word] = total = reached.sum()
            arriving = np.divide(reached, total, out=forward[word]) @ moves
        odds /= sums[:, None]
        backward[-1] = 1
        for word in range(len(odds) - 1, 0, -1):
            np.matmul(moves, odds[word] * backward[word], out=backward[word - 1])

        for start, kind in np.argwhere((forward * backward)[:, 1::2] > least).tolist():
            tag, inside = 2 * kind + 1, 2 * kind + 2
            weight = forward[start, tag]  # of the paths on which the span has come this far
            for end in range(start + 1, len(odds) + 1):
                chance, going_on = weight * backward[end - 1, tag], 0.0
                if end < len(odds):
                    weight, tag = weight * moves[tag, inside] * odds[end, inside], inside
                    going_on = weight * backward[end, inside]
                if chance - going_on > least:
                    yield (start, end, kind), float(chance - going_on)
                if going_on <= least:
                    break

    def _moves(self) -> Tensor:
        """The transitions, with minus infinity where an I would follow neither its B nor itself."""
        tag = torch.arange(len(self.transitions), device=self.transitions.device)
        inside, kind = (tag > 0) & (tag % 2 == 0), (tag - 1) // 2
        return self.transitions.masked_fill(inside & (kind[:, None] != kind), -torch.inf)
