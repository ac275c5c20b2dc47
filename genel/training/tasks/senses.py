"""Trains the judge of senses on Word-in-Context files, and calibrates it on the held-out pairs."""

from pathlib import Path
from random import Random

import numpy as np

from genel.errors import GenelError
from genel.formats import wic
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import load_encoder
from genel.runtime.batches import batched
from genel.runtime.progress import console
from genel.senses.network import SenseNetwork, both_orders
from genel.storage.checksums import digest
from genel.training.recipe import Recipe
from genel.training.run import start_run


def train(recipe: Recipe, data: Path, out: Path) -> None:
    pairs, answers = wic.read_pairs(data), wic.read_answers(wic.gold_path(data))
    if len(pairs) != len(answers) or len(pairs) < 2:
        raise GenelError(
            f"{data}: has {len(pairs):,} pairs and {len(answers):,} answers; they must match, and be 2 or more"
        )
    vocabulary, network = Vocabulary.of_backbone(recipe.backbone), SenseNetwork(load_encoder(recipe.backbone))
    # A word's pairs share their sentences, so whole words are held out.
    training, held_out = recipe.split(sorted(zip(pairs, answers), key=lambda example: digest(example[0][0].id)))
    with start_run(recipe, network, vocabulary.fingerprint, data, out, answers) as run:
        random = Random(recipe.seed)
        orders = [(both_orders(pair, vocabulary, recipe.window), same) for pair, same in training]
        shuffled = (example for _ in range(recipe.epochs) for example in random.sample(orders, len(orders)))
        examples = ((random.choice(windows), same) for windows, same in shuffled)
        batches = batched(examples, lambda example: len(example[0].tokens), recipe.batch_tokens)
        run.fit("main", [tuple(zip(*sorted(batch, key=lambda example: len(example[0].tokens)))) for batch in batches])
        if run.leads:
            with run.trainer.accelerator.autocast():
                logits = network.eval().judge([pair for pair, _ in held_out], vocabulary, recipe.window)
            signs = np.array([1 if same else -1 for _, same in held_out])
            grid = ((scale, shift) for scale in np.linspace(0.05, 1, 20) for shift in np.linspace(-3, 3, 61))
            scale, shift = min(grid, key=lambda pair: np.logaddexp(0, -signs * pair[0] * (logits + pair[1])).sum())
            run.manifest.update(scale=float(scale), shift=float(shift))
            console.print(f"It is right on {np.mean(signs * (logits + shift) > 0):.1%} of the held-out pairs")
            run.save()
