"""A whole comparison, from the gold file to the results."""

import platform
from collections.abc import Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import torch

from genel import __version__
from genel.assets import GENERATOR
from genel.comparison.cases import HEAD, find_cases
from genel.comparison.figures import disagreements, figures, mark
from genel.comparison.systems import NO_RANKER, read_system, run_system
from genel.errors import GenelError
from genel.evaluation.statistics import RESAMPLES
from genel.formats.source import Source, limited
from genel.linker import Linker
from genel.runtime.progress import console
from genel.storage.checksums import checksum


def compare(
    gold: Source, systems: Sequence[str], outside: Mapping[str, Path], candidates: bool, options: Mapping[str, Any]
) -> dict[str, Any]:
    """`options` are those of `Linker.load`. The generator always runs, and comes first."""
    documents = [document for document in gold if document.mentions]
    if not any(mention.title for document in documents for mention in document.mentions):
        raise GenelError(f"{gold.path}: holds no gold labels")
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

    kb, cases = linker.kb, find_cases(documents, linker.kb, linker.candidate_source.lexicon.counts)
    marks = [mark(run, cases, kb) for run in runs + others]
    return {
        "gold": {
            "name": gold.path.name,
            "sha256": checksum(gold.path),
            "split": gold.split,
            "documents": int(cases.document_numbers.max()) + 1,
            "mentions": len(cases.places),
            "outside_kb": sum(isinstance(each, str) for each in cases.golds),
            "without_label": len(runs[0].answers) - len(cases.places),
            "with_candidates": sum(mention.candidates is not None for mention in cases.mentions),
            "slices": {name: int(own.sum()) for name, own in cases.slices.items()},
        },
        "kb": kb.summary() | {"folder": kb.folder.name, "build": kb.manifest["folder"]},
        "method": {
            "genel": __version__,
            "torch": str(torch.__version__),
            "processor": torch.cpu.get_capabilities().get("cpu_name") or platform.machine(),
            "resamples": RESAMPLES,
            "head": HEAD,
        },
        "systems": [figures(each, marks[0], cases) for each in marks],
        "disagreements": disagreements([each for each in marks if not each.run.name.endswith(NO_RANKER)], cases, kb),
    }
