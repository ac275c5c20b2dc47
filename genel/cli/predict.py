from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genel.assets import BASELINE_NAMES, GENERATOR
from genel.cli import options
from genel.errors import GenelError
from genel.runtime.processes import exit_group, use_cores, world_size
from genel.storage.files import STANDARD

_SYSTEM = f"{GENERATOR}, a baseline ({', '.join(BASELINE_NAMES)}), or one that limits the generator: bm25+generator."


@options.with_linker_options
def predict(
    input: Annotated[Path, Argument(help="A .jsonl, .csv, .tsv, .ttl or .txt, a folder of texts, or - for stdin.")],
    out: Annotated[Path, Option(help="A .jsonl, .csv, .ttl, .kilt.jsonl or .elevant.jsonl, or - for stdout.")],
    linking: options.LinkerOptions,
    format: options.Format = None,
    out_format: options.OutFormat = None,
    split: options.Split = None,
    system: Annotated[str, Option(help=_SYSTEM)] = GENERATOR,
    candidates: Annotated[Path | None, Option(help="Another system's predictions, to limit the answers to.")] = None,
    baselines: options.Baselines = None,
    popular: options.Popular = None,
) -> None:
    """Link every mention of a file. Raw text is tagged first."""
    from genel.formats import FOR_LINKS, input_format, output_format
    from genel.formats.source import Source

    out_format = output_format(out, out_format, FOR_LINKS, input, candidates)
    source, streaming = Source(input, input_format(input, format), split, candidates), STANDARD in (input, out)
    if streaming and world_size() > 1:
        raise GenelError("several processes cannot share standard input or output; name files")
    documents = 0 if input == STANDARD else source.check()
    from genel.inference.files import link_file, link_stream
    from genel.runtime.processes import ProcessGroup

    group = ProcessGroup(linking.device)
    use_cores()
    # The small KB lacks most entities, so with it no file's mentions are all linkable.
    threshold = linking.threshold or ("linkable" if source.format == "csv" and linking.kb else "open")
    linker = linking.load(threshold=threshold, device=group.device, system=system, baselines=baselines, popular=popular)
    if streaming:
        link_stream(linker, source, out, out_format)
    else:
        link_file(linker, group, source, documents, out, out_format)
    exit_group()
