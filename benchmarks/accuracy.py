"""Accuracy and calibration on each set, with the ranker and without, from one search."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Annotated

import numpy as np
import typer

from benchmarks.sets import load_sets
from genel import Linker
from genel.assets import DEFAULT_MODEL
from genel.candidates.lookup import Lexicon
from genel.evaluation.statistics import calibration_error
from genel.inference.generator import CandidateGenerator
from genel.model.saved import SavedModel
from genel.search.requests import Settings
from genel.training.ranker.fitting import answers
from genel.training.ranker.samples import Sample, drop_entities, samples_of


def main(
    data: Path,
    kb: Path = Path("kb"),
    model: Path = DEFAULT_MODEL,
    only: Annotated[list[str] | None, typer.Option(help="The name of a set.")] = None,
    held_back: Annotated[bool, typer.Option(help="Add the sets that are for reporting only.")] = False,
    precision: str = "auto",
    beams: int = Settings.beams,
    margin: float = Settings.margin,
) -> None:
    """Score a model on the sets in the folder DATA, with the threshold off."""
    linker, saved, settings = Linker.load(model, kb, precision=precision), SavedModel(model), Settings(beams, margin)
    sets = load_sets(data, held_back)

    def samples_named(name: str, incomplete: bool = False) -> list[Sample]:
        view = drop_entities(linker.kb, sets[name], Random(0)) if incomplete else linker.kb
        candidate_source = CandidateGenerator(
            linker.candidate_source.generator, Lexicon(view, saved.read("labels")), settings
        )
        return list(samples_of(candidate_source, sets[name], name))

    print("| Set | Mentions | Accuracy | Seen | Unseen | No ranker | Gold is a candidate | Calibration error |")
    whole = {}
    for name in only or sets:
        samples = samples_named(name)
        scores, right = answers(samples, linker.ranker)
        seen = np.array([sample.seen for sample in samples])
        offered = [sample.gold in sample.evidence.entities for sample in samples]
        cells = " | ".join(map(_percent, (right, right[seen], right[~seen], answers(samples, None)[1], offered)))
        print(f"| {name} | {len(samples):,} | {cells} | {calibration_error(scores, right):.3f} |", flush=True)
        whole[name] = right
    for name in filter(whole.__contains__, ("testa", "testa, candidates")):
        samples = samples_named(name, incomplete=True)
        scores, right = answers(samples, linker.ranker)
        absent, answered = np.array([sample.gold is None for sample in samples]), scores >= linker.threshold
        print(
            f"{name} without a fifth of its entities, open threshold {linker.threshold:.2f}: "
            f"{_percent(~answered[absent])} of their mentions are NOT_FOUND; "
            f"the others go from {_percent(whole[name][~absent])} to {_percent((right & answered)[~absent])}"
        )


def _percent(flags: Sequence[bool] | np.ndarray) -> str:
    return f"{100 * np.mean(flags):.1f}"


if __name__ == "__main__":
    typer.run(main)
