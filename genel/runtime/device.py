"""Runs batches on a device whose memory other threads and processes share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from threading import Lock

import torch

from genel.errors import GenelError
from genel.runtime.batches import batched

_BYTES_PER_TOKEN = 100_000  # about what bart-large's search takes
_FEWEST_TOKENS = 2_000
_turns: dict[torch.device, Lock] = defaultdict(Lock)


def map_batches[A, B](
    function: Callable[[list[A]], Sequence[B]],
    items: Iterable[A],
    cost: Callable[[A], int],
    tokens: int,
    device: torch.device,
) -> Iterator[B]:
    """What `function` gives for each batch, end to end. A batch has about `tokens`, or what a GPU has room for now."""
    if device.type == "cuda":
        tokens = min(tokens, max(_free_bytes(device) // _BYTES_PER_TOKEN, _FEWEST_TOKENS))
    for batch in batched(items, cost, tokens):
        yield from _halving(function, batch, device)


def _free_bytes(device: torch.device) -> int:
    return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)


def _halving[A, B](function: Callable[[list[A]], Sequence[B]], batch: list[A], device: torch.device) -> Sequence[B]:
    """Threads take turns on a GPU, so that one's batch never fails for another's."""
    try:
        with _turns[device] if device.type == "cuda" else nullcontext():
            return function(batch)
    except torch.OutOfMemoryError:
        if len(batch) == 1:
            raise GenelError(f"{device} is out of memory; free some, or use fewer beams or workers") from None
    # Outside the handler, whose traceback would keep the failed batch's tensors alive.
    middle = len(batch) // 2
    return [*_halving(function, batch[:middle], device), *_halving(function, batch[middle:], device)]
