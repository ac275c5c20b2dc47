"""Measures a process's memory, and tunes it where the process is genel's own."""

import atexit
import ctypes
import gc
import platform
import sys
from contextlib import suppress
from threading import Event, Thread
from typing import Self

lazy import psutil

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGEST_KEPT = 2**25  # bytes; larger blocks seldom fit the gaps that others left, and would keep the heap growing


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
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            ended = False
            while not ended:
                ended = self._ended.wait(0.05)
                memory = process.memory_info()
                self.bytes = max(self.bytes, memory.rss - getattr(memory, "shared", 0))


def reuse_memory() -> None:
    """Have glibc keep freed blocks. By default each large tensor is mapped anew, and pays for its page faults.

    Python's collector also runs less often: it would walk torch's objects and the caches of names again and again.
    """
    gc.set_threshold(50_000, 50, 50)
    atexit.register(_skip_last_collections)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(_M_ARENA_MAX, 1)  # or each thread would keep blocks of its own, and a server has many


def _skip_last_collections() -> None:
    if "triton" not in sys.modules:  # whose bindings list each uncollected object as a leak
        gc.freeze()
