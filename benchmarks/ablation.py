"""Fits a model's ranker again without each group of features, and scores each on the development sets."""

from pathlib import Path

import numpy as np
import typer

from benchmarks.sets import DEVELOPMENT, load_sets
from genel import Linker
from genel.ranking.features import GROUPS
from genel.training.corpora.gold import read_gold
from genel.training.corpora.links import Links
from genel.training.ranker.fitting import fit_ranker
from genel.training.ranker.samples import run_on
from genel.training.recipe import Recipe
from genel.training.tasks.linking import link_held_out


def main(data: Path, kb: Path = Path("kb"), model: str | None = None) -> None:
    """The model was trained on the competition's file and the links in the folder DATA."""
    linker = Linker.load(model, kb)
    source, recipe = linker.candidate_source, Recipe(**linker.saved.manifest["recipe"])
    gold, links = read_gold(data / "kaggle" / "train.csv", linker.kb, recipe), Links(data / "links", linker.kb)
    results = link_held_out(source.generator, linker.kb, gold, links, linker.similarity, recipe)
    results = [pair for pair in results if pair[0].kind != "listed"]
    sets = load_sets(data, held_back=False)
    scoring = [run_on(source, sets[name], linker.similarity) for name in DEVELOPMENT]
    print("| Without |", " | ".join(DEVELOPMENT), "| Mean |")
    for group in ("nothing", *(group for group in GROUPS if group != "lists")):
        ranker = fit_ranker(results, recipe.seed, without={group})
        figures = [100 * samples.answers(ranker)[1].mean() for samples in scoring]
        print(f"| {group} |", " | ".join(f"{each:.1f}" for each in (*figures, np.mean(figures))), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
