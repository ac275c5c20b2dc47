"""Accuracy and calibration on each set, with the ranker and without, from one search."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Annotated

import numpy as np
import typer

from benchmarks.sets import load_sets
from genel import Linker
from genel.candidates.lookup import Lexicon
from genel.evaluation.statistics import calibration_error
from genel.inference.generator import CandidateGenerator
from genel.search.requests import Settings
from genel.training.ranker.conditions import drop_entities
from genel.training.ranker.samples import ABSENT, Samples, run_on


def main(
    data: Path,
    kb: Path = Path("kb"),
    model: str | None = None,
    only: Annotated[list[str] | None, typer.Option(help="The name of a set.")] = None,
    held_back: Annotated[bool, typer.Option(help="Add the sets that are for reporting only.")] = False,
    precision: str = "auto",
    beams: int = Settings.beams,
    margin: Annotated[float | None, typer.Option(show_default="the model's")] = None,
) -> None:
    """Score a model on the sets in the folder DATA, with the threshold off."""
    linker = Linker.load(model, kb, precision=precision)
    settings = Settings(beams, linker.search.margin if margin is None else margin)
    sets, labels, own = load_sets(data, held_back), linker.saved.read("labels"), linker.candidate_source

    def run(name: str, incomplete: bool = False) -> Samples:
        view = drop_entities(linker.kb, sets[name], Random(0)) if incomplete else linker.kb
        source = CandidateGenerator(own.generator, Lexicon(view, labels, own.lexicon.anchors), settings)
        return run_on(source, sets[name], linker.similarity, linker.ranker.features)

    print("| Set | Mentions | Accuracy | Seen | Unseen | No ranker | Gold is a candidate | Calibration error |")
    whole = {}
    for name in only or sets:
        samples = run(name)
        scores, right = samples.answers(linker.ranker)
        seen = np.isin(samples.gold, list(own.lexicon.counts))
        offered = [gold in entities for gold, entities in zip(samples.gold.tolist(), samples.candidates())]
        cells = " | ".join(map(_percent, (right, right[seen], right[~seen], samples.answers(None)[1], offered)))
        print(f"| {name} | {len(right):,} | {cells} | {calibration_error(scores, right):.3f} |", flush=True)
        whole[name] = right
    for name in filter(whole.__contains__, ("testa", "testa, candidates")):
        samples = run(name, incomplete=True)
        scores, right = samples.answers(linker.ranker)
        absent, answered = samples.gold == ABSENT, scores >= linker.threshold
        print(
            f"{name} without a fifth of its entities, open threshold {linker.threshold:.2f}: "
            f"{_percent(~answered[absent])} of their mentions are NOT_FOUND; "
            f"the others go from {_percent(whole[name][~absent])} to {_percent((right & answered)[~absent])}"
        )


def _percent(flags: Sequence[bool] | np.ndarray) -> str:
    return f"{100 * np.mean(flags):.1f}"


if __name__ == "__main__":
    typer.run(main)
