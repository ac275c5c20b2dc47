"""A record of the chunks that a job has finished, from which a killed job goes on."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from genel.documents import Alternative, Link
from genel.errors import GenelError


class Journal:
    """A line that names the job, then a line of JSON for each chunk."""

    def __init__(self, file: BinaryIO, job: str) -> None:
        self._file = file
        self.chunks = 0
        file.seek(0)
        header = job.encode() + b"\n"
        if file.readline() != header:
            file.truncate(0)
            file.write(header)
            return
        end = len(header)
        for line in file:
            if line.endswith(b"\n"):  # a kill can cut the last one short
                self.chunks, end = self.chunks + 1, end + len(line)
        file.truncate(end)

    def append(self, line: bytes) -> None:
        self._file.write(line)
        self._file.flush()

    def recording(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        for line in lines:
            self.append(line)
            yield line

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        self._file.readline()
        yield from iter(self._file.readline, b"")


def encode_links(chunk: list[list[Link]]) -> bytes:
    """The links of each document of a chunk, as a line of the journal."""
    line = json.dumps(chunk, default=lambda record: [getattr(record, name) for name in record.__slots__])
    return line.encode() + b"\n"


def decode_links(line: bytes) -> Iterator[tuple[Link, ...]]:
    for links in json.loads(line):
        yield tuple(
            Link(start, end, title, url, score, tuple(Alternative(*each) for each in others), *rest)
            for start, end, title, url, score, others, *rest in links
        )


@contextmanager
def journal_beside(out: Path, job: str) -> Iterator[Journal]:
    """The journal of the job that writes `out`. Another job's is discarded, and this one's once the block ends well."""
    out.parent.mkdir(parents=True, exist_ok=True)
    path, lock = (out.with_name(f".{out.name}.{suffix}") for suffix in ("journal", "lock"))
    try:
        with FileLock(lock, timeout=0):
            with path.open("a+b") as file:
                yield Journal(file, job)
            path.unlink()
    except Timeout:
        raise GenelError(f"{out}: another process is writing this file; wait for it") from None
    lock.unlink(missing_ok=True)
