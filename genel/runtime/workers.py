"""Worker processes, each with a model of its own, which together keep a GPU busy where one would wait on Python."""

import os
import pickle
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import Any

lazy import psutil
lazy import torch

from genel.errors import GenelError
from genel.runtime.memory import reuse_memory
from genel.runtime.processes import neighbours
lazy from genel.runtime.threads import map_ahead

_MOST_WORKERS = 16
_THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
_HOST_BYTES, _DEVICE_BYTES = 3e9, 4e9  # for each worker; the latter beside its copy of the model


def suitable_workers(device: torch.device) -> int:
    """As many as the cores and memory allow, for a GPU on which this process has loaded the model."""
    if device.type == "cpu":
        return 1
    on_device = torch.cuda.mem_get_info(device)[0] / (torch.cuda.memory_allocated(device) + _DEVICE_BYTES)
    on_host = psutil.virtual_memory().available / _HOST_BYTES / neighbours()
    cores = (os.process_cpu_count() or 1) // neighbours()
    return max(int(min(cores - 1, on_device, on_host, _MOST_WORKERS)), 1)


def map_in_workers[A, B](function: Callable[[A], B], items: Iterable[A], workers: int) -> Iterator[B]:
    """`map`. Each worker unpickles `function` once. They are spawned, since CUDA does not survive a fork."""
    threads = max(torch.get_num_threads() // workers, 1)
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, str(threads)))  # which libraries read as a worker imports them
    pool = ProcessPoolExecutor(workers, get_context("spawn"), initializer=_set_up)
    try:
        yield from map_ahead(pool, partial(_call, pickle.dumps(function)), items, 2 * workers)
    except BrokenProcessPool:
        raise GenelError("a worker process was killed, perhaps for its memory; use fewer --workers") from None
    except BaseException:
        pool.terminate_workers()  # or Ctrl-C would wait for all the items that they have been sent
        raise
    pool.shutdown()


def _set_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    Thread(target=_end_with_parent, daemon=True).start()
    reuse_memory()


def _end_with_parent() -> None:
    parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _call(pickled: bytes, item: object) -> Any:
    return _unpickled(pickled)(item)


_unpickled = cache(pickle.loads)  # in the first call and not in `_set_up`, whose errors never reach the parent
