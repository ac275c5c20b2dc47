"""Links a whole file, in one process or shared among those that `accelerate launch` started."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice, tee
from pathlib import Path

from genel.documents import LinkedDocument
from genel.formats import write_links
from genel.formats.source import Source
from genel.formats.tables import write_table
from genel.formats.tables.source import TableSource
from genel.linker import Linker
from genel.runtime.processes import ProcessGroup
from genel.runtime.progress import console, progress_bar
from genel.storage.checksums import digest
from genel.storage.journal import journal_beside


def link_file(
    linker: Linker, group: ProcessGroup, source: Source | TableSource, documents: int, out: Path, format: str
) -> None:
    """Chunks are dealt out in turn, and are the same for any number of processes, so the output is too."""
    with ExitStack() as stack:
        job = digest(source.fingerprint(), linker.fingerprint)
        journal = stack.enter_context(journal_beside(out, job)) if group.rank == 0 else None
        done = group.gather(journal and journal.chunks)[0]
        chunks = linker.chunks(source)
        linked = sum(map(len, islice(chunks, done)))
        if journal and done:
            console.print(f"Resuming after {linked:,} documents")
        own = linker.link_chunks(islice(chunks, group.rank, None, group.size))
        with progress_bar(group.rank == 0) as bar:
            task = bar.add_task("Linking", total=documents, completed=linked)
            while finished := [chunk for chunk in group.gather(next(own, None)) if chunk is not None]:
                for chunk in finished if journal else ():
                    journal.append(chunk)  # type: ignore[union-attr]
                    bar.advance(task, len(chunk))
        if journal:
            _write(source, map(LinkedDocument, source, journal, strict=True), out, format)


def link_stream(linker: Linker, source: Source | TableSource, out: Path, format: str) -> None:
    """In one pass and with no journal, for standard input or output."""
    documents, ahead = tee(source)
    _write(source, map(LinkedDocument, documents, map(tuple, linker.link_documents(ahead))), out, format)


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
