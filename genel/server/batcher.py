"""Gathers the documents of concurrent requests, so that they share the model's passes."""

from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from queue import Empty, SimpleQueue
from threading import Lock, Thread

from genel.documents import Document, Link
from genel.kb.index import INDEX
from genel.linker import Linker
from genel.runtime.batches import chunked, estimated_cost
from genel.runtime.threads import WORKERS

_WAITING_CHUNKS = 40  # about half a minute's work for two cores
_BATCH_CHUNKS = 4


class OverloadedError(Exception):
    pass


class TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class _Request:
    documents: list[Document]
    cost: int
    future: Future[list[list[Link]]]


class Batcher:
    def __init__(self, linker: Linker) -> None:
        self.linker, self.capacity = linker, _WAITING_CHUNKS * linker.candidate_source.chunk_tokens
        self.waiting = 0  # the cost of the requests that have no answer yet
        self._lock = Lock()
        self._queue: SimpleQueue[_Request | None] = SimpleQueue()
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, documents: list[Document]) -> Future[list[list[Link]]]:
        request = _Request(documents, 1 + sum(map(estimated_cost, documents)), Future())
        if request.cost > self.capacity:
            raise TooLargeError
        with self._lock:
            if self.waiting + request.cost > self.capacity:
                raise OverloadedError
            self.waiting += request.cost
        self._queue.put(request)
        return request.future

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()

    def _work(self) -> None:
        while request := self._queue.get():
            batch, cost = [request], request.cost
            with suppress(Empty):
                while cost < _BATCH_CHUNKS * self.linker.candidate_source.chunk_tokens:
                    if (request := self._queue.get_nowait()) is None:
                        self._queue.put(None)
                        break
                    batch.append(request)
                    cost += request.cost
            self._follow_index()
            self._answer([each for each in batch if each.future.set_running_or_notify_cancel()])
            with self._lock:
                self.waiting -= cost

    def _answer(self, batch: list[_Request]) -> None:
        """If a batch fails, each of its requests is tried alone, so that one cannot spoil the others."""
        cost = sum(request.cost for request in batch)
        rounds = (
            -(-cost // (WORKERS * self.linker.candidate_source.chunk_tokens)) or 1
        )  # so that the lanes end together
        chunks = chunked((each for request in batch for each in request.documents), max(cost // WORKERS // rounds, 300))
        try:
            links = iter(list(chain.from_iterable(self.linker.link_chunks(chunks))))
        except Exception as error:
            for request in batch:
                self._answer([request]) if len(batch) > 1 else request.future.set_exception(error)
            return
        for request in batch:
            request.future.set_result(list(islice(links, len(request.documents))))

    def _follow_index(self) -> None:
        """Open the index again once it has been changed or rebuilt. Until that works, the old one serves."""
        with suppress(Exception):
            if INDEX.open(self.linker.kb.folder)[0] != self.linker.kb.manifest:
                self.linker = Linker(self.linker.arguments)
