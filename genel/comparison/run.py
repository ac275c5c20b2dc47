"""A whole comparison, from the gold file to the results."""

import platform
from collections.abc import Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import torch

from genel import __version__
from genel.assets import GENERATOR
from genel.comparison.disagreements import Disagreements
from genel.comparison.gold import HEAD, find_gold
from genel.comparison.metrics import measure, score_run
from genel.comparison.systems import NO_RANKER, read_system, run_system
from genel.errors import GenelError
from genel.evaluation.statistics import RESAMPLES
from genel.formats.source import Source, limited
from genel.linker import Linker
from genel.runtime.progress import console
from genel.storage.checksums import checksum


def compare(
    source: Source, systems: Sequence[str], outside: Mapping[str, Path], candidates: bool, options: Mapping[str, Any]
) -> tuple[dict[str, Any], Disagreements]:
    """`options` are those of `Linker.load`. The generator always runs, and comes first."""
    documents = [document for document in source if document.mentions]
    if not any(mention.title for document in documents for mention in document.mentions):
        raise GenelError(f"{source.path}: holds no gold labels")
    if not candidates:
        documents = [document.limited_to(repeat(None)) for document in documents]
    others = [read_system(name, path, documents) for name, path in outside.items()]
    limits = {f"{name}+{GENERATOR}": path for name, path in outside.items()}
    names = [name for name in dict.fromkeys([GENERATOR, *systems]) if name not in outside]
    linker = Linker.load(**options)
    for name in names[1:]:  # finds a bad name, and builds any index, before anything is timed
        if name not in limits:
            Linker.load(**options, system=name)
    runs = []
    for name in names:
        console.print(f"Running {name}")
        own = list(limited(documents, limits[name])) if name in limits else documents
        runs += run_system(name, own, {**options, "system": GENERATOR if name in limits else name})

    kb, gold = linker.kb, find_gold(documents, linker.kb, linker.candidate_source.lexicon.counts)
    scored = [score_run(run, gold, kb) for run in runs + others]
    disagreements = Disagreements([each for each in scored if not each.run.name.endswith(NO_RANKER)], gold, kb)
    results = {
        "gold": {
            "name": source.path.name,
            "sha256": checksum(source.path),
            "split": source.split,
            "documents": int(gold.document_numbers.max()) + 1,
            "mentions": len(gold.places),
            "outside_kb": sum(isinstance(each, str) for each in gold.entities),
            "without_label": len(runs[0].answers) - len(gold.places),
            "with_candidates": sum(mention.candidates is not None for mention in gold.mentions),
            "slices": {name: int(own.sum()) for name, own in gold.slices.items()},
        },
        "kb": kb.summary() | {"folder": kb.folder.name, "build": kb.manifest["folder"]},
        "method": {
            "genel": __version__,
            "torch": str(torch.__version__),
            "processor": torch.cpu.get_capabilities().get("cpu_name") or platform.machine(),
            "resamples": RESAMPLES,
            "head": HEAD,
        },
        "systems": [measure(each, scored[0], gold) for each in scored],
        "pairs": disagreements.pairs(),
        "disagreements": disagreements.summary(),
    }
    return results, disagreements
