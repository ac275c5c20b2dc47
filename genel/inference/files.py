"""Links a whole file, in one process, in its workers, or shared among those that `accelerate launch` started."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path

from genel.documents import Document, LinkedDocument
from genel.formats import write_links
from genel.formats.source import Source
from genel.formats.tables import write_table
from genel.formats.tables.source import TableSource
from genel.linker import Linker
from genel.runtime.processes import ProcessGroup
from genel.runtime.progress import console, progress_bar
from genel.runtime.workers import map_in_workers, suitable_workers
from genel.storage.checksums import digest
from genel.storage.journal import decode_links, encode_links, journal_beside

_WORTH_WORKERS = 8  # chunks; fewer are linked before workers would have started


def link_file(
    linker: Linker,
    group: ProcessGroup,
    source: Source | TableSource,
    documents: int,
    out: Path,
    format: str,
    workers: int | None,
) -> None:
    """Chunks are dealt out in turn, and are the same for any number of processes, so the output is too."""
    with ExitStack() as stack:
        job = digest(source.fingerprint(), linker.fingerprint)
        journal = stack.enter_context(journal_beside(out, job)) if group.rank == 0 else None
        done = group.gather(journal and journal.chunks)[0]
        chunks = linker.chunks(source)
        linked = sum(map(len, islice(chunks, done)))
        own = _link_chunks(linker, islice(chunks, group.rank, None, group.size), workers)
        lines = group.in_turn(stack.enter_context(closing(own)))
        if journal:
            if done:
                console.print(f"Resuming after {linked:,} documents")
            results = _results(source, chain(journal, journal.recording(lines)))
            with progress_bar() as bar:
                _write(source, iter(bar.track(results, documents, description="Linking")), out, format)
        deque(lines, maxlen=0)  # every process takes part in every gathering


def link_stream(linker: Linker, source: Source | TableSource, out: Path, format: str, workers: int | None) -> None:
    """In one pass and with no journal, for standard input or output."""
    behind, ahead = tee(source)
    with closing(_link_chunks(linker, linker.chunks(ahead), workers)) as lines:
        _write(source, _results(behind, lines), out, format)


def _link_chunks(linker: Linker, chunks: Iterator[list[Document]], workers: int | None) -> Generator[bytes]:
    """A line of the journal for each chunk."""
    if workers is None:
        workers = suitable_workers(linker.device)
        first = list(islice(chunks, _WORTH_WORKERS if workers > 1 else 0))
        chunks, workers = chain(first, chunks), workers if len(first) == _WORTH_WORKERS else 1
    if workers > 1:
        yield from map_in_workers(partial(_link_chunk, linker), chunks, workers)
    else:
        yield from map(encode_links, linker.link_chunks(chunks))


def _link_chunk(linker: Linker, chunk: list[Document]) -> bytes:
    return encode_links(*linker.link_chunks([chunk]))


def _results(documents: Iterable[Document], lines: Iterable[bytes]) -> Iterator[LinkedDocument]:
    return map(LinkedDocument, documents, chain.from_iterable(map(decode_links, lines)), strict=True)


def _write(source: Source | TableSource, results: Iterator[LinkedDocument], out: Path, format: str) -> None:
    answers: Counter[bool] = Counter()

    def counted[T](items: Iterable[T], titles: Callable[[T], Iterable[str | None]]) -> Iterator[T]:
        for item in items:
            answers.update(title is not None for title in titles(item))
            yield item

    if isinstance(source, TableSource):
        rows = counted(source.by_row(results), lambda links: (link.link_title for link in links))
        write_table(source.table, rows, out, format)
    else:
        write_links(counted(results, lambda result: (link.title for link in result.links)), out, format=format)
    console.print(f"Linked {answers[True]:,} of {answers.total():,} mentions; wrote {out}")
