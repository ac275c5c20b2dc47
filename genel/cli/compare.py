from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genel.assets import BASELINE_NAMES, GENERATOR
from genel.cli import options
from genel.cli.display import print_table
from genel.errors import GenelError
from genel.runtime.extras import needing
from genel.runtime.progress import console
from genel.storage.files import check_output_folder, claim_output_folder
lazy from genel.formats.source import Source

_SYSTEM = f"One to run beside the generator: {', '.join(BASELINE_NAMES)}, or as in bm25+{GENERATOR}. Repeat for more."


def compare(
    gold: Annotated[Path, Argument(help="Any labelled file that `genel predict` reads.")],
    out: Annotated[Path, Option(help="The folder for report.html, results.json and disagreements.csv.")],
    kb: options.Kb = None,
    system: Annotated[list[str] | None, Option(help=_SYSTEM, show_default="every baseline")] = None,
    predictions: Annotated[list[str] | None, Option(metavar="[NAME=]FILE", help="An outside system's answers.")] = None,
    candidates: Annotated[bool, Option(help="Whether to hold every system to the gold file's candidates.")] = True,
    threshold: Annotated[str, Option(help="For F1: a score from 0 to 1, `open` or `linkable`.")] = "linkable",
    model: options.Model = None,
    baselines: options.Baselines = None,
    popular: options.Popular = None,
    beams: options.Beams = 5,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    format: options.Format = None,
    split: options.Split = None,
) -> None:
    """Run the generator and retrieval linkers on the same documents, and report how they differ."""
    check_output_folder(out)
    outside = _named(predictions or [])
    with needing("compare"):
        from genel.comparison import report, run

    names = [name.strip() for each in system or BASELINE_NAMES for name in each.split(",")]
    folders = {"model": model, "kb": kb, "baselines": baselines}
    settings = {"threshold": threshold, "popular": popular, "beams": beams, "device": device, "precision": precision}
    source = Source(gold, format, split)
    results, disagreements = run.compare(source, names, outside, candidates, folders | settings)
    claim_output_folder(out)
    report.write_report(results, disagreements, out)
    print_table(report.COLUMNS, report.rows(results))
    if headline := report.headline(results):
        console.print(headline)
    options.note_default_kb(kb, results["kb"]["entities"])
    counts = f"{results['gold']['mentions']:,} mentions, of which {results['gold']['outside_kb']:,} lie outside the KB"
    console.print(f"Scored {counts}; wrote {out / 'report.html'}, results.json and disagreements.csv")


def _named(arguments: list[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for argument in arguments:
        unnamed = "=" not in argument or Path(argument).exists()
        name, path = (Path(argument).name, argument) if unnamed else argument.split("=", 1)
        if not name or name in (*files, GENERATOR, *BASELINE_NAMES):
            raise GenelError(f"--predictions {argument}: give this system a name of its own, as in mine={path}")
        files[name] = Path(path)
    return files
