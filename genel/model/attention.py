"""Attention over sequences that are packed end to end, so that the linear layers never see padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from genel.model.precision import has_amx

_SHORT = 96  # tokens
_STEP = 32  # keys come in multiples of this, which fill vector registers and let compiled kernels recur


def group_sequences(lengths: Sequence[int], device: torch.device) -> list[int]:
    """How many consecutive sequences share each call to attention, padded to the longest among them.

    A CPU pays for padding, so there only short sequences of like length share one. A GPU pays for calls, so there
    padding may double a sequence.
    """
    if device.type == "cpu":
        keys = (length // 24 if length < _SHORT else -1 - place for place, length in enumerate(lengths))
    else:
        keys = (int(length).bit_length() for length in lengths)
    return [len(list(members)) for _, members in groupby(keys)]


@dataclass(frozen=True)
class _Group:
    sequences: int
    rows: int
    padded: Tensor | None  # [sequences * longest]; the row for each place; None where nothing needs padding
    real: Tensor | None  # [rows]; the place of each row
    mask: Tensor | None  # [sequences, 1, 1, longest]; 0 for a real key


class Layout:
    """Where each sequence starts among packed rows, and where its rows go in its group's padded block."""

    def __init__(self, lengths: Sequence[int], groups: Sequence[int], device: torch.device) -> None:
        self.lengths, self.sizes, self.device, self.longest = lengths, groups, device, max(lengths)

    @cached_property
    def starts(self) -> Tensor:
        """[sequences + 1]"""
        return to_device(np.cumulative_sum(self.lengths, dtype=np.int32, include_initial=True), self.device)

    @cached_property
    def groups(self) -> list[_Group]:
        groups, first = [], 0
        for size in self.sizes:
            members = self.lengths[first : first + size]
            first += size
            if min(members) == max(members):
                groups.append(_Group(size, sum(members), None, None, None))
                continue
            real = np.arange(max(members)) < np.array(members)[:, None]
            arrays = (real.cumsum() - 1).clip(min=0), np.flatnonzero(real), np.where(real, 0, -np.inf)[:, None, None]
            groups.append(_Group(size, sum(members), *(to_device(array, self.device) for array in arrays)))
        return groups

    def split(self, rows: Tensor) -> list[Tensor | None]:
        """[rows, …] to [sequences, longest, …] for each group; None for one with no rows."""
        blocks: list[Tensor | None] = []
        for group, part in zip(self.groups, rows.split([group.rows for group in self.groups])):
            part = part if group.padded is None else part.index_select(0, group.padded)
            blocks.append(part.unflatten(0, (group.sequences, -1)) if group.rows else None)
        return blocks

    def join(self, blocks: Sequence[Tensor]) -> Tensor:
        """[sequences, heads, longest, head width] for each group that has rows, back to [rows, width]."""
        parts = []
        for group, block in zip((group for group in self.groups if group.rows), blocks):
            part = block.transpose(1, 2).flatten(0, 1)
            parts.append(part if group.real is None else part.index_select(0, group.real))
        return torch.cat(parts).flatten(1)


@dataclass(frozen=True)
class _Padded:
    """One group's keys and values."""

    keys: Tensor  # [sequences, heads, longest, head width]
    values: Tensor
    mask: Tensor | None


@dataclass(frozen=True)
class _Packed:
    """All the keys and values, for flash attention, which needs no padding."""

    pairs: Tensor  # [rows, 2, heads, head width]
    layout: Layout
    causal: bool


type Keys = list[_Padded] | _Packed


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Through pinned memory, from which a copy does not wait for the work that a GPU has queued."""
    tensor = torch.from_numpy(array)
    return tensor if device.type == "cpu" else tensor.pin_memory().to(device, non_blocking=True)


def lay_out_keys(pairs: Tensor, layout: Layout, causal: bool = False) -> Keys:
    """`pairs` is [rows, 2, heads, head width]."""
    if pairs.is_cuda and pairs.itemsize == 2 and pairs.shape[-1] % 8 == 0 and _has_flash(pairs.device):
        return _Packed(pairs, layout, causal)
    result = []
    for group, block in zip(layout.groups, layout.split(pairs)):
        assert block is not None
        block, mask = block.permute(2, 0, 3, 1, 4), None if group.mask is None else group.mask.to(block.dtype)
        length = block.shape[3]
        if causal:  # which hides the padding as well, since it comes last
            mask = block.new_full((length, length), -torch.inf).triu(1)
        elif _by_hand(block) and length > _STEP and (extra := -length % _STEP):
            mask = pad(block.new_zeros(length) if mask is None else mask, (0, extra), value=-torch.inf)
            block = pad(block, (0, 0, 0, extra))
        keys, values = block.contiguous()
        result.append(_Padded(keys, values, mask))
    return result


def attend(queries: Tensor, layout: Layout, keys: Keys) -> Tensor:
    """Each sequence's queries, [rows, heads, head width], attend to that sequence's keys."""
    if isinstance(keys, _Packed):  # `varlen_attn` would prefer cuDNN, which makes a plan for each new shape
        sizes = layout.starts, keys.layout.starts, layout.longest, keys.layout.longest
        flash = torch.ops.aten._flash_attention_forward
        return flash(queries, *keys.pairs.unbind(1), *sizes, 0.0, keys.causal, False)[0].flatten(1)
    blocks = []
    for block, group in zip(layout.split(queries * queries.shape[-1] ** -0.5), keys):
        if block is None:
            continue
        block = block.transpose(1, 2)
        if _by_hand(queries):
            scores = block @ group.keys.mT
            blocks.append((scores if group.mask is None else scores.add_(group.mask)).softmax(-1) @ group.values)
        else:
            blocks.append(scaled_dot_product_attention(block, group.keys, group.values, group.mask, scale=1.0))
    return layout.join(blocks)


def attend_within(triples: Tensor, layout: Layout, causal: bool = False) -> Tensor:
    """Self-attention. `triples` is [rows, 3, heads, head width]."""
    queries, pairs = triples.split([1, 2], dim=1)
    return attend(queries.squeeze(1), layout, lay_out_keys(pairs, layout, causal))


@cache
def _has_flash(device: torch.device) -> bool:
    return torch.backends.cuda.is_flash_attention_available() and torch.cuda.get_device_capability(device) >= (8, 0)


def _by_hand(tensor: Tensor) -> bool:
    """Where plain products are twice as fast as the fused kernel. With AMX only its backward pass is slow."""
    return tensor.device.type == "cpu" and tensor.dtype == torch.bfloat16 and (tensor.requires_grad or not has_amx())
