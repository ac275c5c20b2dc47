"""Shares one linker among requests. Short ones are linked in batches, while long ones take turns beside them.

A long text is never cut up, so its links are those that `genel predict` gives.
"""

import sys
import time
from collections import deque
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from threading import Condition, Lock, Thread

from genel.documents import Document, Link
from genel.kb.index import INDEX
from genel.linker import Linker
from genel.runtime.batches import QUERY_COST, before_batch, chunked, estimated_cost
from genel.runtime.threads import WORKERS

_WAITING_CHUNKS = 40  # for short requests, and as many for long ones
_GROWTH = 4  # of a batch under a backlog: a small one answers sooner, and a large one wastes less time
_DELAY = 0.01  # seconds for each token, by which a request falls behind smaller ones
_SWITCH_INTERVAL = 1e-4  # seconds; each of torch's calls waits that long for a thread that is running Python
_CHARACTERS_TO_A_MENTION = 70  # in news


class UnavailableError(Exception):
    pass


@dataclass(eq=False)
class Job:
    """A request's work. Cancelling `links` drops it."""

    documents: list[Document]
    cost: int  # in tokens
    due: float
    links: Future[list[list[Link]]] = field(default_factory=Future)
    progress: float = 0  # an estimate, from 0 to 1

    def settle(self, outcome: list[list[Link]] | Exception) -> None:
        with suppress(InvalidStateError):  # cancelled in the meantime
            self.links.set_exception(outcome) if isinstance(outcome, Exception) else self.links.set_result(outcome)


class Scheduler:
    def __init__(self, linker: Linker) -> None:
        self.linker, chunk = linker, linker.candidate_source.chunk_tokens
        self.capacity, self.batch_cost = _WAITING_CHUNKS * chunk, chunk // 3
        self._short: list[Job] = []
        self._long: deque[Job] = deque()  # it is the turn of the first
        self._closed, self._changed, self._reopening = False, Condition(), Lock()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        Thread(target=self._run_short_jobs, daemon=True).start()

    @property
    def load(self) -> float:
        """The share of the fuller queue that is taken."""
        with self._changed:
            return min(max(_waiting(self._short), _waiting(self._long)) / self.capacity, 1)

    def submit(self, documents: list[Document]) -> Job:
        listed = sum(len(mention.candidates or ()) for document in documents for mention in document.mentions)
        cost = 1 + listed + sum(map(estimated_cost, documents))
        job = Job(documents, cost, time.monotonic() + _DELAY * cost)
        queue = self._short if cost <= self.batch_cost else self._long
        with self._changed:
            if self._closed or _waiting(queue) >= self.capacity:
                raise UnavailableError("the server is stopping" if self._closed else "too much work is waiting")
            queue.append(job)
            self._changed.notify_all()
        if queue is self._long:
            Thread(target=self._run_long_job, args=(job,), daemon=True).start()
        return job

    def close(self) -> None:
        """Refuse all work that has no answer yet."""
        with self._changed:
            self._closed = True
            for job in (*self._short, *self._long):
                job.settle(UnavailableError("the server is stopping"))
            self._changed.notify_all()

    def _run_short_jobs(self) -> None:
        while not self._closed:
            with self._changed:
                self._short[:] = [job for job in self._short if not job.links.done()]
                self._changed.wait_for(lambda: self._short or self._closed)
                batch, room = [], min(max(_waiting(self._short) // 2, self.batch_cost), _GROWTH * self.batch_cost)
                for job in sorted(self._short, key=lambda job: job.due):
                    if (room := room - job.cost) >= 0:
                        batch.append(job)
            self._link_batch(batch)

    def _link_batch(self, batch: list[Job]) -> None:
        """If a batch fails, each of its jobs is tried alone, so that one cannot spoil the others."""
        documents, share = [each for job in batch for each in job.documents], sum(job.cost for job in batch) // WORKERS
        try:
            links = iter(list(chain.from_iterable(self._current().link_chunks(chunked(documents, max(share, 300))))))
        except Exception as error:
            for job in batch:
                self._link_batch([job]) if len(batch) > 1 else job.settle(error)
            return
        for job in batch:
            job.settle(list(islice(links, len(job.documents))))

    def _run_long_job(self, job: Job) -> None:
        unmarked = sum(len(document.text) for document in job.documents if document.raw)
        expected, spent = job.cost + QUERY_COST * unmarked // _CHARACTERS_TO_A_MENTION, 0

        def pause(cost: int) -> None:
            nonlocal spent
            job.progress, spent = min(spent / expected, 0.95), spent + cost
            self._await_turn(job)

        try:
            linker, links = self._current(), []
            for chunk in list(linker.chunks(job.documents)):  # one at a time, so that all the work is in this thread
                self._await_turn(job)
                with before_batch.set(pause):
                    links += next(linker.link_chunks([chunk]))
            job.settle(links)
        except Exception as error:
            job.settle(error)
        finally:
            with self._changed:
                self._long.remove(job)
                self._changed.notify_all()

    def _await_turn(self, job: Job) -> None:
        with self._changed:
            if self._long[0] is job:
                self._long.rotate(-1)
                self._changed.notify_all()
            self._changed.wait_for(lambda: self._long[0] is job or job.links.done())
        if job.links.done():
            raise CancelledError

    def _current(self) -> Linker:
        """Open the index again once it has been changed or rebuilt. Until that works, the old one serves."""
        with self._reopening, suppress(Exception):
            if any(INDEX.open(kb.folder)[0] != kb.manifest for kb in self.linker.kbs):
                self.linker = Linker(self.linker.arguments)
        return self.linker


def _waiting(queue: list[Job] | deque[Job]) -> int:
    return sum(job.cost for job in queue if not job.links.done())
