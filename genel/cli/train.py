from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genel.cli import options
from genel.cli.display import print_table
from genel.errors import GenelError
from genel.runtime.extras import needing
from genel.runtime.memory import reuse_memory
from genel.runtime.processes import exit_group, use_cores
lazy from genel.inference.default_kb import open_kb
lazy from genel.kb.index import KnowledgeBase
lazy from genel.training.recipe import read_recipe
lazy from genel.training.tasks import finetuning, linking, senses, tagging


def train(
    recipe: Annotated[
        Path,
        Argument(help="finetune, a recipe's file, or the name of one in the package, such as links or entities."),
    ],
    data: Annotated[Path, Option(help="Labelled documents, or a Word-in-Context .data.txt.")],
    out: Annotated[Path, Option(help="The folder for the model. A killed run resumes from it.")],
    kb: Annotated[Path | None, Option(help="An index from `genel build-kb`, which a linker needs.")] = None,
    links: Annotated[Path | None, Option(help="A folder of Wikipedia's links, for a linker or a tagger.")] = None,
    start_from: Annotated[str | None, Option("--from", help="A model or a checkpoint to start from.")] = None,
    dev: Annotated[Path | None, Option(help="Other labels, on which finetune reports.")] = None,
    split: options.Split = None,
) -> None:
    """Tune a linker on your labels, or train a linker, a tagger or a judge of senses."""
    if recipe == Path("finetune"):
        if links:
            raise GenelError("finetune learns from --data alone; leave out --links")
        return _finetune(data, kb, out, start_from, dev, split)
    if dev:
        raise GenelError("--dev is for finetune; a recipe holds out a part of --data")
    settings = read_recipe(recipe)
    if settings.task in ("link", "baselines") and kb is None:
        raise GenelError("training a linker needs --kb, an index from `genel build-kb`")
    for option, given, tasks in (("--from", start_from, ("tag", "baselines")), ("--links", links, ("tag",))):
        if given and settings.task not in ("link", *tasks):
            raise GenelError(f"{option} has no meaning for the task {settings.task}")
    index = kb and KnowledgeBase(kb)
    reuse_memory()
    use_cores()
    if settings.task == "tag":
        tagging.train(settings, data, out, split, links, start_from)
    elif settings.task == "senses":
        senses.train(settings, data, out)
    elif index and settings.task == "baselines":
        with needing("compare"):
            from genel.training.tasks import baselines
        baselines.train(settings, data, index, out, split, start_from)
    elif index:
        linking.train(settings, data, index, out, split, links, start_from)
    exit_group()


def _finetune(
    data: Path, kb: Path | None, out: Path, start_from: str | None, dev: Path | None, split: str | None
) -> None:
    index = open_kb(kb)
    options.note_default_kb(kb, len(index))
    reuse_memory()
    use_cores()
    if report := finetuning.train(data, index, out, start_from, dev, split):
        print(f"On {report.mentions:,} mentions" + (f" of {dev}:" if dev else ", each half held out in turn:"))
        rows = ((name, f"{report.before[name]:.1%}", f"{after:.1%}") for name, after in report.after.items())
        print_table(("", "before", "after"), rows)
    exit_group()
