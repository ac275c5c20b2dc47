"""Checks a GPU's links against the CPU's, and measures how many mentions it links in a second."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, cycle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer

from benchmarks.processes import run_genel
from genel import Document, Linker
from genel.formats import jsonl, read_documents
from genel.runtime.batches import batched
from genel.runtime.memory import reuse_memory

_SAME, _CLOSE = 0.97, 0.02  # the least share of equal titles, and the largest mean gap between scores


def main(
    data: Path,
    kb: Path = Path("kb"),
    model: Path | None = None,
    device: str = "cuda",
    precision: str = "auto",
    sample: Annotated[int, typer.Option(help="Mentions to compare with the CPU's float32.")] = 500,
    mentions: Annotated[int, typer.Option(help="Mentions for `genel predict`; DATA is repeated.")] = 500_000,
) -> None:
    """DATA is a file with mentions. The exit status is 1 if the device and the CPU disagree."""
    reuse_memory()
    documents = list(read_documents(data))
    linker = Linker.load(model, kb, device=device, precision=precision)
    reference = Linker.load(model, kb, device="cpu", precision="float32")
    agrees = _compare(linker, reference, _first(sample, Random(0).sample(documents, len(documents))))

    for state in ("new", "known"):
        start = time.perf_counter()
        count = sum(map(len, linker.link_documents(documents)))
        print(f"one process, {state} names: {count / (time.perf_counter() - start):,.0f} mentions a second", flush=True)

    options = ["--kb", kb, "--device", device, "--precision", precision, *(["--model", model] if model else [])]
    _time_predict(_first(mentions, documents), options)
    raise typer.Exit(not agrees)


def _compare(linker: Linker, reference: Linker, documents: Sequence[Document]) -> bool:
    pairs = list(zip(*(chain.from_iterable(each.link_documents(documents)) for each in (linker, reference))))
    same = np.mean([ours.title == theirs.title for ours, theirs in pairs])
    gaps = np.abs([ours.score - theirs.score for ours, theirs in pairs])
    agrees = bool(same >= _SAME and gaps.mean() <= _CLOSE)
    print(
        f"{linker.device} in {linker.precision} {'agrees' if agrees else 'DISAGREES'} with the CPU in float32: "
        f"{same:.1%} of {len(pairs):,} titles are equal; scores differ by {gaps.mean():.4f}, up to {gaps.max():.3f}",
        flush=True,
    )
    return agrees


def _time_predict(documents: Sequence[Document], options: Sequence[object]) -> None:
    count = sum(len(document.mentions) for document in documents)
    with TemporaryDirectory() as folder:
        source, out = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        with source.open("w", encoding="utf-8") as file:
            jsonl.write_tagged((replace(each, id=number) for number, each in enumerate(documents)), file)
        seconds = run_genel("predict", source, "--out", out, *options).seconds
    print(f"genel predict: {count:,} mentions in {seconds:.1f} s from its start, {count / seconds:,.0f} a second")


def _first(mentions: int, documents: Sequence[Document]) -> list[Document]:
    """Documents with that many mentions, repeated if need be."""
    return next(batched(cycle(documents), lambda document: len(document.mentions), mentions))


if __name__ == "__main__":
    typer.run(main)
