"""The time of a training step, with the default recipe and with the whole of BART in bfloat16."""

import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from accelerate import Accelerator

from genel.kb.index import KnowledgeBase
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import LINEAR_LAYERS, load_for
from genel.runtime.memory import reuse_memory
from genel.training.corpora.gold import read_gold
from genel.training.corpora.sampling import epochs_of
from genel.training.examples import Examples
from genel.training.loop import Trainer
from genel.training.recipe import read_recipe

PLAIN = {"mixed_precision": "bf16", "condense_after": 0, "without_cross_attention": [], "muon_rate": 0}


def main(data: Path, kb: Path = Path("kb"), documents: int = 1200) -> None:
    """On the first DOCUMENTS of the default recipe's main stage over DATA."""
    reuse_memory()
    recipe, index = read_recipe(Path("aida")), KnowledgeBase(kb)
    vocabulary, gold = Vocabulary.of_backbone(recipe.backbone), read_gold(data, index, recipe)
    examples = Examples(islice(epochs_of(gold.training, recipe, []), documents), vocabulary, recipe)
    for name, settings in (("default", recipe), ("plain", recipe.model_copy(update=PLAIN))):
        trainer = Trainer(load_for(settings.stored()), settings, Accelerator(mixed_precision="bf16"), LINEAR_LAYERS)
        with TemporaryDirectory() as scratch:
            start = time.perf_counter()
            trainer.fit(examples, None, recipe.learning_rate, Path(scratch), "")
        print(f"{name}: {(time.perf_counter() - start) / len(examples):.2f} s for each of {len(examples)} steps")


if __name__ == "__main__":
    typer.run(main)
