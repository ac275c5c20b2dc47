"""Works on two batches at a time, so that Python's share of one overlaps the arithmetic of the other."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice

import torch

WORKERS = 2
_IMPORTED_BY = os.getpid()


def limit_threads_after_fork() -> None:
    """OpenMP's threads do not survive a fork, and a child that waits for them never wakes."""
    if os.getpid() != _IMPORTED_BY:
        torch.set_num_threads(1)


def map_in_threads[A, B](function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """`map`, with torch's threads split between the worker threads. A lone item keeps them all."""
    limit_threads_after_fork()
    items = iter(items)
    first, threads = list(islice(items, WORKERS)), torch.get_num_threads()
    if len(first) < WORKERS or threads < WORKERS:
        yield from map(function, chain(first, items))
        return
    pool = ThreadPoolExecutor(WORKERS, initializer=_take_threads, initargs=(threads // WORKERS,))
    try:
        yield from map_ahead(pool, function, chain(first, items), WORKERS)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # a worker's setting is also the default for threads that start later


def map_ahead[A, B](pool: Executor, function: Callable[[A], B], items: Iterable[A], ahead: int) -> Iterator[B]:
    """`map`, which reads only so many items ahead."""
    pending: deque[Future[B]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _take_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call into torch resets its count, so that must come first
    torch.set_num_threads(count)
