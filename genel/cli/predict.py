from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genel.assets import BASELINE_NAMES, GENERATOR
from genel.cli import options
from genel.errors import GenelError
from genel.runtime.processes import ProcessGroup, exit_group, use_cores, world_size
from genel.storage.files import STANDARD
lazy from genel.formats import FOR_LINKS, input_format, output_format, tables
lazy from genel.formats.source import Source
lazy from genel.formats.tables.documents import Names, Texts
lazy from genel.formats.tables.source import TableSource
lazy from genel.inference.files import link_file, link_stream

_INPUT = "A .jsonl, .csv, .tsv, .parquet, .xlsx, .ttl or .txt, a folder of texts, or - for stdin."
_OUT = "A .jsonl, .csv, .ttl, .kilt.jsonl or .elevant.jsonl, or - for stdout. For a table: .csv, .tsv, .parquet, .xlsx."
_WORKERS = "Processes that link at once, each with its own copy of the model."
_SYSTEM = f"{GENERATOR}, a baseline ({', '.join(BASELINE_NAMES)}), or one that limits the generator: bm25+generator."


@options.with_linker_options
def predict(
    input: Annotated[Path, Argument(help=_INPUT)],
    out: Annotated[Path, Option(help=_OUT)],
    linking: options.LinkerOptions,
    text_column: Annotated[str | None, Option(help="A table's column of raw texts.")] = None,
    mention_column: Annotated[str | None, Option(help="A table's column of names, one in each cell.")] = None,
    context: Annotated[str | None, Option(help='What those names are, such as "listed companies".')] = None,
    sheet: Annotated[str | None, Option(help="A workbook's sheet.", show_default="the one with the column")] = None,
    format: options.Format = None,
    out_format: options.OutFormat = None,
    split: options.Split = None,
    system: Annotated[str, Option(help=_SYSTEM)] = GENERATOR,
    candidates: Annotated[Path | None, Option(help="Another system's predictions, to limit the answers to.")] = None,
    baselines: options.Baselines = None,
    popular: options.Popular = None,
    workers: Annotated[int | None, Option(help=_WORKERS, min=1, show_default="enough for a GPU; 1 on a CPU")] = None,
) -> None:
    """Link every mention of a file. Raw text is tagged first."""
    if text_column and mention_column:
        raise GenelError("give --text-column or --mention-column, not both")
    if context and not mention_column:
        raise GenelError("--context says what a column of names holds; name that column with --mention-column")
    source: Source | TableSource
    if (column := text_column or mention_column) or sheet or tables.is_table(input, format):
        table = tables.open_table(input, column or None, format, sheet, len(linking.kb or ()) > 1)
        if split or candidates:
            raise GenelError("--split and --candidates are not for tables; leave them out")
        out_format = tables.output_format(table, out, out_format)
        source = TableSource(table, Texts() if text_column else Names.of(context))
    else:
        out_format = output_format(out, out_format, FOR_LINKS, input, candidates)
        source = Source(input, input_format(input, format), split, candidates)
    streaming = STANDARD in (input, out)
    if streaming and world_size() > 1:
        raise GenelError("several processes cannot share standard input or output; name files")
    documents = 0 if input == STANDARD else source.check()
    group = ProcessGroup(linking.device)
    use_cores()
    # The built-in KB lacks many entities, so with it no file's mentions are all linkable.
    is_competition = isinstance(source, Source) and source.format == "csv"
    threshold = linking.threshold or ("linkable" if is_competition and linking.kb else "open")
    linker = linking.load(threshold=threshold, device=group.device, system=system, baselines=baselines, popular=popular)
    if streaming:
        link_stream(linker, source, out, out_format, workers)
    else:
        link_file(linker, group, source, documents, out, out_format, workers)
    exit_group()
