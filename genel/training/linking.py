"""Trains a linker: fine-tune on ever more of the corpus, calibrate on each part before it is learned, and save."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from torch import Tensor

from genel.documents import Document
from genel.kb.index import KnowledgeBase
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import assemble, convert, load_for, merge
from genel.model.bart import Bart
from genel.model.precision import choose_precision
from genel.model.saved import Generator
from genel.progress import console
from genel.proposer import Proposer
from genel.search.requests import Settings
from genel.training.calibration import calibrate
from genel.training.examples import Examples, Lessons
from genel.training.gold import Gold, count_labels, read_gold
from genel.training.recipe import Recipe
from genel.training.run import Run, start_run
from genel.training.trials import Trial, run_trials

_REVIEW_RATE, _CLOSING_RATE = 0.6, 0.35  # of the learning rate


def train(recipe: Recipe, data: Path, kb: KnowledgeBase, out: Path, split: str | None = None) -> list[Trial]:
    """Train a model into the folder `out`, taking up a killed run's checkpoint if it holds one.

    The process that saves the model returns the trials that its ranker was fitted on.
    """
    gold = read_gold(data, kb, recipe, split)
    vocabulary = Vocabulary.of_backbone(recipe.backbone)
    kb.check_tokenizer(vocabulary.fingerprint, recipe.backbone)
    bart = load_for(recipe.stored())
    facts: dict[str, Any] = {"labels_outside_kb": gold.outside.total(), **({"split": split} if split else {})}
    with start_run(recipe, bart, vocabulary.fingerprint, data, out, kb.manifest["files"], **facts) as run:
        if run.leads:
            _report(gold)
        lessons = Lessons(recipe, kb, vocabulary, gold.training + gold.held_out)
        snapshots = _fine_tune(run, gold, lessons, partial(Examples, vocabulary=vocabulary, recipe=recipe))
        if not run.leads:
            return []
        console.print("Fitting the ranker and the thresholds")
        device = run.trainer.accelerator.device
        precision = choose_precision("auto", device)
        trials: list[Trial] = []
        for part, trained in snapshots:
            weights = convert(merge(load_for(recipe.stored()), trained), precision)
            network = assemble(Bart, bart.shape, weights, precision.amx).to(device)
            generator = Generator(network, vocabulary, recipe.window)
            opener, labels = partial(Proposer, generator, settings=Settings()), count_labels(part.training)
            trials += run_trials(opener, kb, labels, part.held_out, Random(recipe.seed + 2), lessons, part is not gold)
        ranker, run.manifest["thresholds"] = calibrate("The beam", trials, recipe.seed)
        learned = gold.training + gold.held_out if recipe.closing_epochs or recipe.stub_epochs else gold.training
        run.save(labels=count_labels(learned), ranker=ranker.to_json())
        return trials


def _fine_tune(
    run: Run, gold: Gold, lessons: Lessons, examples: Callable[[Iterable[Document]], Examples]
) -> list[tuple[Gold, dict[str, Tensor]]]:
    """The ranker must see the generator err, so this returns the weights from before each new part of the corpus."""
    recipe, trainer, snapshots = lessons.recipe, run.trainer, []
    for number, part in enumerate(gold.previews(recipe.previews), 1):
        run.fit(f"preview-{number}", examples(lessons.review(part, number)))
        snapshots.append((part, trainer.weights()))
    run.fit("main", examples(lessons.main(gold)), examples(gold.held_out))
    if recipe.review_epochs:
        run.fit("review", examples(lessons.review(gold)), share=_REVIEW_RATE)
    snapshots.append((gold, trainer.weights()))
    for stage, epochs, documents, share in (
        ("closing", recipe.closing_epochs, lessons.closing, recipe.closing_share),
        ("stubs", recipe.stub_epochs, lessons.stubs, recipe.stub_share),
    ):
        if epochs:
            before = trainer.weights()
            run.fit(stage, examples(documents(gold)), share=_CLOSING_RATE)
            trainer.load({name: before[name].lerp(new, share) for name, new in trainer.weights().items()})
    return snapshots


def _report(gold: Gold) -> None:
    for name, documents in (("Training on", gold.training), ("Holding out", gold.held_out)):
        console.print(f"{name} {sum(len(d.mentions) for d in documents):,} mentions in {len(documents):,} documents")
    commonest = ", ".join(title for title, _ in gold.outside.most_common(3))
    console.print(f"Left out {gold.outside.total():,} labels outside the KB" + (commonest and f", such as {commonest}"))
