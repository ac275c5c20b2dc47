from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genel.cli import options
from genel.errors import GenelError
from genel.runtime.extras import needing
from genel.runtime.memory import reuse_memory
from genel.runtime.processes import exit_group, use_cores
lazy from genel.kb.index import KnowledgeBase
lazy from genel.training.recipe import read_recipe
lazy from genel.training.tasks import linking, senses, tagging


def train(
    recipe: Annotated[
        Path, Argument(help="A recipe: a file, or links, aida, aida-gpu, entities, keyphrases, senses, baselines.")
    ],
    data: Annotated[Path, Option(help="Labelled documents, or a Word-in-Context .data.txt.")],
    out: Annotated[Path, Option(help="The folder for the model. A killed run resumes from it.")],
    kb: Annotated[Path | None, Option(help="An index from `genel build-kb`, which a linker needs.")] = None,
    links: Annotated[Path | None, Option(help="A folder of Wikipedia's links, for a linker or a tagger.")] = None,
    start_from: Annotated[str | None, Option("--from", help="A model or a checkpoint to start from.")] = None,
    split: options.Split = None,
) -> None:
    """Train a linker, a tagger or a judge of senses."""
    settings = read_recipe(recipe)
    if settings.task in ("link", "baselines") and kb is None:
        raise GenelError("training a linker needs --kb, an index from `genel build-kb`")
    for option, given, other_task in (("--from", start_from, "baselines"), ("--links", links, "tag")):
        if given and settings.task not in ("link", other_task):
            raise GenelError(f"{option} has no meaning for the task {settings.task}")
    index = kb and KnowledgeBase(kb)
    reuse_memory()
    use_cores()
    if settings.task == "tag":
        tagging.train(settings, data, out, split, links)
    elif settings.task == "senses":
        senses.train(settings, data, out)
    elif index and settings.task == "baselines":
        with needing("compare"):
            from genel.training.tasks import baselines
        baselines.train(settings, data, index, out, split, start_from)
    elif index:
        linking.train(settings, data, index, out, split, links, start_from)
    exit_group()
