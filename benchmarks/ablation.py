"""Trains the default linker, fits its ranker again without each group of features, and scores each."""

from pathlib import Path

import typer

from benchmarks.sets import load_sets
from genel import Linker
from genel.kb.index import KnowledgeBase
from genel.ranking.evidence import FEATURES, OF_LIST
from genel.training.ranker.fitting import answers, fit_ranker
from genel.training.ranker.samples import samples_of
from genel.training.recipe import read_recipe
from genel.training.tasks.linking import train

SETS = ("testa", "msnbc", "wned-wiki", "testa, typos")


def main(data: Path, model: Path, kb: Path = Path("kb")) -> None:
    """MODEL is the folder to train into."""
    recipe = read_recipe(Path("aida"))
    samples = train(recipe, data / "kaggle" / "train.csv", KnowledgeBase(kb), model)
    samples = [sample for sample in samples if not sample.evidence.limited]
    candidate_source, sets = Linker.load(model, kb).candidate_source, load_sets(data, held_back=False)
    scoring = [list(samples_of(candidate_source, sets[name], name)) for name in SETS]
    print("| Without |", " | ".join(SETS), "|")
    for group in ("nothing", "previews", *dict.fromkeys(FEATURES[name] for name in FEATURES if name not in OF_LIST)):
        ranker = fit_ranker([t for t in samples if not (t.early and group == "previews")], recipe.seed, without={group})
        print(f"| {group} |", " | ".join(f"{100 * answers(t, ranker)[1].mean():.1f}" for t in scoring), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
