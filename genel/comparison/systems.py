"""Gets each system's answers, and what they cost."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch

from genel.assets import GENERATOR
from genel.documents import Document, Link
from genel.errors import GenelError
from genel.formats.pairing import read_predictions
from genel.formats.predictions import Answer
from genel.linker import Linker
from genel.runtime.memory import PeakMemory, reuse_memory
from genel.runtime.threads import map_in_threads
from genel.storage.checksums import checksum

DEPTH = 10  # alternatives
NO_RANKER = ", no ranker"


@dataclass(frozen=True)
class SystemRun:
    name: str
    answers: list[Answer]  # for each mention of each document
    settings: dict[str, Any]
    cost: dict[str, float] = field(default_factory=dict)


def read_system(name: str, path: Path, documents: Sequence[Document]) -> SystemRun:
    answers = [answer for _, own in read_predictions(path).pair(documents) for answer in own]
    return SystemRun(name, answers, {"predictions": path.name, "sha256": checksum(path)})


def run_system(name: str, documents: Sequence[Document], options: Mapping[str, Any]) -> list[SystemRun]:
    """A system with its ranker and without, in a process of its own so that its memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        try:
            return pool.submit(_run, name, documents, options).result()
        except BrokenProcessPool:
            raise GenelError(f"the process of {name} was killed; it may have run out of memory") from None


def _run(name: str, documents: Sequence[Document], options: Mapping[str, Any]) -> list[SystemRun]:
    """Both rows come from one search. The one without the ranker is spared the ranker's share of the time."""
    reuse_memory()
    with PeakMemory() as memory:
        linker = Linker.load(**options, top_k=DEPTH)

        def link(chunk: list[Document]) -> tuple[list[Link], list[Link], float, float]:
            start = time.perf_counter()
            sets = linker.find_candidates(chunk)
            plain = [link for links in linker.decide(chunk, sets, ranked=False) for link in links]
            middle = time.perf_counter()
            ranked = [link for links in linker.decide(chunk, sets, ranked=True) for link in links]
            return ranked, plain, middle - start, time.perf_counter() - start

        start = time.perf_counter()
        ranked, plain, unranked_times, times = zip(*map_in_threads(link, linker.chunks(documents)))
        seconds = time.perf_counter() - start
    settings = _settings(linker, documents)
    index = sum(linker.kb.manifest["files"].values()) + settings.get("own_index_bytes", 0)
    runs = []
    for is_ranked, chunks, share in ((True, ranked, 1), (False, plain, sum(unranked_times) / sum(times))):
        answers = [Answer.of(link) for links in chunks for link in links]
        cost = {
            "mentions_per_second": len(answers) / seconds / share,
            "memory_bytes": memory.bytes,
            "index_bytes": index,
        }
        own = settings | {"ranker": is_ranked, "threshold": linker.thresholds[is_ranked]}
        runs.append(SystemRun(name + ("" if is_ranked else NO_RANKER), answers, own, cost))
    return runs


def _settings(linker: Linker, documents: Sequence[Document]) -> dict[str, Any]:
    manifest, system = linker.saved.manifest, linker.arguments["system"]
    return {
        "system": system,
        "weights_sha256": manifest["weights_sha256"],
        "trained_on": manifest["data"],
        "recipe": manifest["recipe"],
        "device": str(linker.device),
        "precision": str(linker.precision),
        "threads": torch.get_num_threads(),
        **(vars(linker.search) if system.endswith(GENERATOR) else {}),
        **(linker.baseline.facts(documents) if linker.baseline else {}),
    }
