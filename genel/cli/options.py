"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from genel.runtime.memory import reuse_memory
from genel.runtime.progress import console
lazy from genel.linker import Linker

_KBS = "An index from `genel build-kb`, or `wikipedia`. Repeat it for several, the first preferred."
Kbs = Annotated[list[Path] | None, Option(help=_KBS, show_default="the built-in one")]
Kb = Annotated[Path | None, Option(help="An index from `genel build-kb`.", show_default="the built-in one")]
Model = Annotated[str | None, Option(help="A folder from `genel train`.", show_default="the one in the package")]
Beams = Annotated[int, Option(help="The most prefixes that a mention's search keeps.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Precision = Annotated[str, Option(help="auto, float32, bfloat16, float16 or int8.")]
Split = Annotated[str | None, Option(help="One part of AIDA: train, testa or testb.")]
Format = Annotated[str | None, Option(help="The input's format.", show_default="by its extension")]
OutFormat = Annotated[str | None, Option(help="The output's format.", show_default="by its extension")]
Baselines = Annotated[Path | None, Option(help="Trained baselines.", show_default="the ones in the package")]
Popular = Annotated[int | None, Option(help="How many entities the dense index holds.", show_default="100000")]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]

_THRESHOLD = "A score from 0 to 1 below which the answer is NOT_FOUND, or the model's `open` or `linkable`."
_BY_FORMAT = "linkable for the competition's CSV, else open"
_TAGGER = "Finds the mentions of raw text: entities, keyphrases or a trained tagger."


@dataclass(frozen=True, kw_only=True)
class LinkerOptions:
    """The options of `link`, `predict` and `serve`. Each but `no_ranker` is a keyword of `Linker.load`."""

    kb: Kbs = None
    model: Model = None
    tagger: Annotated[str, Option(help=_TAGGER)] = "entities"
    find: Annotated[str, Option(help="What raw text is searched for: names, concepts or all.")] = "names"
    threshold: Annotated[str | None, Option(help=_THRESHOLD, show_default=_BY_FORMAT)] = None
    no_ranker: Annotated[bool, Option("--no-ranker", help="Use the beam's own score.")] = False
    beams: Beams = 5
    top_k: Annotated[int, Option(help="The most alternatives to list.")] = 5
    device: Device = "auto"
    precision: Precision = "auto"

    def load(self, **overrides: Any) -> Linker:
        keywords: dict[str, Any] = vars(self) | {"threshold": self.threshold or "open"} | overrides
        reuse_memory()
        linker = Linker.load(ranker=not keywords.pop("no_ranker"), **keywords)
        for source, kb in zip(linker.arguments["kb"], linker.kbs):
            note_default_kb(source, len(kb))
        return linker


def with_linker_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of `LinkerOptions` in place of the command's parameter `linking`."""
    shared = signature(LinkerOptions).parameters

    @wraps(command)
    def run(**arguments: Any) -> None:
        linking = LinkerOptions(**{name: arguments.pop(name) for name in shared})
        command(linking=linking, **arguments)

    groups = (shared.values() if own.name == "linking" else [own] for own in signature(command).parameters.values())
    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for group in groups for each in group]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return run


def note_default_kb(kb: object, entities: int) -> None:
    if kb is None:
        console.print(
            f"Using the built-in KB of {entities:,} entities; any other is NOT_FOUND. "
            "For a full one, run `genel build-kb SOURCE --out kb` and pass `--kb kb`."
        )
