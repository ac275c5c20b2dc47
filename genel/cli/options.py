"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from genel.runtime.memory import reuse_memory
from genel.runtime.progress import console

if TYPE_CHECKING:
    from genel.linker import Linker

Kb = Annotated[Path | None, Option(help="An index from `genel build-kb`.", show_default="the small one in the package")]
Model = Annotated[Path | None, Option(help="A folder from `genel train`.", show_default="the one in the package")]
Threshold = Annotated[
    str | None,
    Option(
        help="A score from 0 to 1 below which the answer is NOT_FOUND, or the model's `open` or `linkable`.",
        show_default="linkable for the competition's CSV, else open",
    ),
]
NoRanker = Annotated[bool, Option("--no-ranker", help="Use the beam's own score.")]
Beams = Annotated[int, Option(help="The most prefixes that a mention's search keeps.")]
TopK = Annotated[int, Option(help="The most alternatives to list.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Precision = Annotated[str, Option(help="auto, float32, bfloat16, float16 or int8.")]
Split = Annotated[str | None, Option(help="One part of AIDA: train, testa or testb.")]
Tagger = Annotated[str, Option(help="Finds the mentions of raw text: entities, keyphrases or a trained tagger.")]
Format = Annotated[str | None, Option(help="The input's format.", show_default="by its extension")]
OutFormat = Annotated[str | None, Option(help="The output's format.", show_default="by its extension")]
Baselines = Annotated[Path | None, Option(help="Trained baselines.", show_default="the ones in the package")]
Popular = Annotated[int | None, Option(help="How many entities the dense index holds.", show_default="100000")]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]


def note_small_kb(kb: Path | None, entities: int) -> None:
    if kb is None:
        console.print(
            f"Using the small built-in KB of {entities:,} entities; any other is NOT_FOUND. "
            "For a full one, run `genel build-kb SOURCE --out kb` and pass `--kb kb`."
        )


def load_linker(model: Path | None, kb: Path | None, **settings: Any) -> Linker:
    from genel.linker import Linker

    reuse_memory()
    linker = Linker.load(model, kb, **settings)
    note_small_kb(kb, len(linker.kb))
    return linker
