"""Trains a linker: fine-tune, calibrate on the held-out documents, learn those too, and save."""

from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from genel.kb.index import KnowledgeBase
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import assemble, convert, load_for, merge
from genel.model.bart import Bart
from genel.model.precision import choose_precision
from genel.model.saved import Generator
from genel.progress import console
from genel.proposer import Proposer
from genel.ranking.ranker import Ranker
from genel.search.requests import Settings
from genel.training.calibration import calibrate
from genel.training.examples import Examples, Lessons
from genel.training.gold import Gold, count_labels, read_gold
from genel.training.recipe import Recipe
from genel.training.run import start_run
from genel.training.trials import run_trials

_REVIEW_RATE, _CLOSING_RATE = 0.6, 0.35  # of the learning rate


def train(recipe: Recipe, data: Path, kb: KnowledgeBase, out: Path, split: str | None = None) -> None:
    """Train a model into the folder `out`, taking up a killed run's checkpoint if it holds one."""
    gold = read_gold(data, kb, recipe, split)
    vocabulary = Vocabulary.of_backbone(recipe.backbone)
    kb.check_tokenizer(vocabulary.fingerprint, recipe.backbone)
    bart = load_for(recipe.stored())
    facts: dict[str, Any] = {"labels_outside_kb": gold.outside.total(), **({"split": split} if split else {})}
    with start_run(recipe, bart, vocabulary.fingerprint, data, out, kb.manifest["files"], **facts) as run:
        if run.leads:
            _report(gold)
        lessons = Lessons(recipe, kb, vocabulary, gold.training + gold.held_out)
        held_out = Examples(gold.held_out, vocabulary, recipe)
        run.fit("main", Examples(lessons.main(gold), vocabulary, recipe), held_out)
        if recipe.review_epochs:
            run.fit("review", Examples(lessons.review(gold), vocabulary, recipe), share=_REVIEW_RATE)
        calibrated, learned = run.trainer.weights(), gold.training
        if recipe.closing_epochs:
            closing = Examples(lessons.closing(gold), vocabulary, recipe)
            run.fit("closing", closing, share=_CLOSING_RATE)
            closed = run.trainer.weights()
            run.trainer.load({name: calibrated[name].lerp(closed[name], recipe.closing_share) for name in closed})
            learned = gold.training + gold.held_out
        if run.leads:
            # The ranker must see the generator err, so it is fitted with the weights from before the closing epochs.
            device = run.trainer.accelerator.device
            weights = convert(merge(load_for(recipe.stored()), calibrated), choose_precision("auto", device))
            generator = Generator(assemble(Bart, bart.shape, weights).to(device), vocabulary, recipe.window)
            ranker = _calibrate(generator, kb, gold, lessons, run.manifest)
            run.save(labels=count_labels(learned), ranker=ranker.to_json())


def _report(gold: Gold) -> None:
    for name, documents in (("Training on", gold.training), ("Holding out", gold.held_out)):
        console.print(f"{name} {sum(len(d.mentions) for d in documents):,} mentions in {len(documents):,} documents")
    commonest = ", ".join(title for title, _ in gold.outside.most_common(3))
    console.print(f"Left out {gold.outside.total():,} labels outside the KB" + (commonest and f", such as {commonest}"))


def _calibrate(
    generator: Generator, kb: KnowledgeBase, gold: Gold, lessons: Lessons, manifest: dict[str, Any]
) -> Ranker:
    console.print("Fitting the ranker and the thresholds")
    seed = lessons.recipe.seed
    opener = partial(Proposer, generator, settings=Settings())
    trials = list(run_trials(opener, kb, count_labels(gold.training), gold.held_out, Random(seed + 2), lessons))
    ranker, manifest["thresholds"] = calibrate("The beam", trials, seed)
    return ranker
