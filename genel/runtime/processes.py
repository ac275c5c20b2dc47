"""The processes that `accelerate launch` starts for one command."""

import os
import sys
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

lazy import psutil
lazy import torch
lazy from accelerate import PartialState
lazy from accelerate.utils import gather_object

_PATIENCE = timedelta(days=1)  # the others wait while the first process writes what a resumed job had finished


class ProcessGroup:
    """The processes of a job. The first writes the output, so the machines need not share a disk."""

    def __init__(self, device: str) -> None:
        self.size, self.rank, self.device = world_size(), 0, device
        if self.size > 1:
            state = PartialState(cpu=device == "cpu" or not torch.cuda.is_available(), timeout=_PATIENCE)
            self.rank, self.device = state.process_index, "cpu" if state.device.type == "cpu" else str(state.device)

    def gather(self, item: Any) -> list[Any]:
        """Each process's item, in the order of their ranks."""
        return gather_object([item]) if self.size > 1 else [item]

    def in_turn[T](self, own: Iterator[T]) -> Iterator[T]:
        """An item of each process, then the next of each, until none has any left."""
        while items := [item for item in self.gather(next(own, None)) if item is not None]:
            yield from items


def use_cores() -> None:
    """Share the machine's cores among its processes, where `accelerate launch` would leave each with one thread.

    After each of torch's operations a thread waits for the interpreter, by default for 5 ms if another has it.
    """
    sys.setswitchinterval(1e-4)
    if "ACCELERATE_MIXED_PRECISION" in os.environ and os.environ.get("OMP_NUM_THREADS") == "1":
        cores = min(psutil.cpu_count(logical=False) or 1, os.process_cpu_count() or 1)
        torch.set_num_threads(max(cores // neighbours(), 1))


def neighbours() -> int:
    """The job's processes on this machine, this one included."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def exit_group() -> None:
    """End one of several processes at once: tearing down their group races with its threads, and can hang or abort."""
    if world_size() > 1:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
