"""Groups consecutive items by what they cost."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar

from genel.documents import Document

BATCH_TOKENS = {"cpu": 6_000, "cuda": 50_000}
QUERY_COST = 16  # tokens
# Called with each batch's cost before the batch is worked on. It may wait, or end the work by raising.
before_batch: ContextVar[Callable[[int], None]] = ContextVar("before_batch", default=lambda _: None)


def batched[T](items: Iterable[T], cost: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """A batch ends with the item that uses up the budget."""
    batch, spent = [], 0
    for item in items:
        batch.append(item)
        spent += cost(item)
        if spent >= budget:
            before_batch.get()(spent)
            yield batch
            batch, spent = [], 0
    if batch:
        before_batch.get()(spent)
        yield batch


def chunked(documents: Iterable[Document], tokens: int) -> Iterator[list[Document]]:
    """Consecutive documents that make about one batch, unless one is long."""
    return batched(documents, estimated_cost, tokens)


def estimated_cost(document: Document) -> int:
    return 8 + len(document.text) // (2 if document.raw else 4) + QUERY_COST * len(document.mentions)
