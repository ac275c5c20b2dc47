"""Times each interface on small and large inputs."""

import json
import statistics
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typer

from benchmarks.processes import run_genel
from genel import Document, Linker, Mention
from genel.formats import brackets, read_documents

SENTENCES = (
    "The projects are written in [[Python]].",
    "[[Jordan]] won in 1996 with the [[Bulls]].",
    "She moved from [[Lagos]] to [[Leeds]] last spring.",
    "[[Mercury]] is closer to the Sun than [[Venus]].",
    "Shares of [[Nokia]] fell on Tuesday.",
    "He has read everything by [[Ursula Le Guin]].",
    "The [[Danube]] flows through [[Budapest]].",
)


def main(test: Path, others: list[Path], kb: Path = Path("kb"), scale: int = 10) -> None:
    """Time one sentence, each of OTHERS, TEST once and SCALE times over, and its longest document likewise."""
    linker = Linker.load(kb=kb)
    times = []
    for document in map(brackets.parse, SENTENCES):
        start = time.perf_counter()
        linker.link(document.text, [(mention.start, mention.end) for mention in document.mentions])
        times.append(time.perf_counter() - start)
    print(f"Linker.link, a new sentence: median {statistics.median(times) * 1e3:.0f} ms")
    print("genel --help:", run_genel("--help"))
    print("genel link:", run_genel("link", SENTENCES[0], "--kb", kb))

    documents = list(read_documents(test))
    longest = max(documents, key=lambda document: len(document.text))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs = [
            *others,
            write_documents(folder / "test.jsonl", documents),
            write_documents(folder / f"test-x{scale}.jsonl", documents * scale),
            *(write_documents(folder / f"longest-x{times}.jsonl", [_repeated(longest, times)]) for times in (1, scale)),
        ]
        for path in inputs:
            mentions = sum(len(document.mentions) for document in read_documents(path))
            cost = run_genel("predict", path, "--kb", kb, "--out", folder / "out.jsonl")
            print(f"genel predict {path.name}: {mentions:,} mentions in {cost}", flush=True)


def _repeated(document: Document, times: int) -> Document:
    step = len(document.text) + 1
    mentions = (Mention(m.start + n * step, m.end + n * step) for n in range(times) for m in document.mentions)
    return Document(document.id, "\n".join([document.text] * times), tuple(mentions))


def record_of(document: Document) -> dict[str, Any]:
    mentions = [{"start": mention.start, "end": mention.end} for mention in document.mentions]
    return {"id": document.id, "text": document.text, "mentions": None if document.raw else mentions}


def write_documents(path: Path, documents: Iterable[Document]) -> Path:
    path.write_text("".join(json.dumps(record_of(document)) + "\n" for document in documents))
    return path


if __name__ == "__main__":
    typer.run(main)
