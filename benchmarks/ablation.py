"""Fits the ranker again without each group of features, and scores it on the development sets."""

from functools import partial
from pathlib import Path
from random import Random

import typer

from benchmarks.sets import load_sets
from genel import Linker
from genel.model.saved import SavedModel
from genel.proposer import Proposer
from genel.ranking.evidence import FEATURES
from genel.training.calibration import answers, fit_ranker
from genel.training.examples import Lessons
from genel.training.gold import read_gold
from genel.training.recipe import Recipe
from genel.training.trials import run_trials, try_documents

SETS = ("testa", "msnbc", "wned-wiki", "testa, typos")


def main(data: Path, model: Path, kb: Path = Path("kb")) -> None:
    """MODEL must have been trained on DATA/kaggle/train.csv with `closing_epochs: 0`."""
    linker, saved = Linker.load(model, kb), SavedModel(model)
    recipe, generator = Recipe(**saved.manifest["recipe"]), linker.proposer.generator
    if recipe.closing_epochs:
        raise SystemExit(f"{model} has trained on its held-out documents, so no ranker can be fitted on them")
    gold = read_gold(data / "kaggle" / "train.csv", linker.kb, recipe)
    lessons = Lessons(recipe, linker.kb, generator.vocabulary, gold.training + gold.held_out)
    opener = partial(Proposer, generator, settings=linker.search)
    fitting = list(run_trials(opener, linker.kb, saved.read("labels"), gold.held_out, Random(recipe.seed + 2), lessons))
    sets = load_sets(data, held_back=False)
    scoring = [list(try_documents(linker.proposer, sets[name], name)) for name in SETS]
    print("| Without |", " | ".join(SETS), "|")
    for group in ("nothing", *dict.fromkeys(FEATURES.values())):
        ranker = fit_ranker(fitting, recipe.seed, without={group})
        print(f"| {group} |", " | ".join(f"{100 * answers(t, ranker)[1].mean():.1f}" for t in scoring), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
