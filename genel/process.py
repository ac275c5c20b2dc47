"""Settings for a process that is genel's own. `Linker` does not apply them to another program."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from contextlib import suppress
from threading import Event, Thread
from typing import Self

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_LINUX = platform.system() == "Linux"


class PeakMemory:
    """The most resident memory that no file backs, of this process or another, while a block runs."""

    def __init__(self, pid: int | None = None) -> None:
        self.bytes, self._ended, self._watcher = 0, Event(), Thread(target=self._watch, args=(pid,))

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._watcher.join()

    def _watch(self, pid: int | None) -> None:
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(pid)
            while not self._ended.wait(0.05 if self.bytes else 0):
                memory = process.memory_info()
                self.bytes = max(self.bytes, memory.rss - getattr(memory, "shared", 0), 1)


def reuse_memory() -> None:
    """Have glibc keep freed blocks. By default each large tensor is mapped anew, and pays for its page faults.

    Python's collector also runs less often: it would walk torch's objects and the caches of names again and again,
    and several times more as the process ends.
    """
    gc.set_threshold(50_000, 50, 50)
    atexit.register(gc.freeze)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def use_cores() -> None:
    """Share the machine's cores among its processes, where `accelerate launch` would leave each with one thread."""
    import psutil
    import torch

    if "ACCELERATE_MIXED_PRECISION" in os.environ and os.environ.get("OMP_NUM_THREADS") == "1":
        cores = min(psutil.cpu_count(logical=False) or 1, len(os.sched_getaffinity(0)) if _LINUX else 2**16)
        torch.set_num_threads(max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1))


def team_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def leave_team() -> None:
    """End one of several processes at once: tearing down their group races with its threads, and can hang or abort."""
    if team_size() > 1:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
