from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genel.cli import options
from genel.documents import Document
from genel.errors import GenelError
from genel.runtime.memory import reuse_memory
from genel.runtime.progress import console, progress_bar
from genel.storage.files import STANDARD
lazy from genel.formats import FOR_TAGS, output_format, write_tags
lazy from genel.formats.source import Source
lazy from genel.tagging.tagger import Tagger


def tag(
    input: Annotated[Path, Argument(help="Plain text, JSON Lines, CoNLL or brat; a folder of texts; or - for stdin.")],
    out: Annotated[Path, Option(help="A .jsonl, .conll or .ann, a folder for brat files, or - for stdout.")],
    model: Annotated[str, Option(help="entities, keyphrases or a folder from `genel train`.")] = "entities",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    format: options.Format = None,
    out_format: options.OutFormat = None,
) -> None:
    """Find the names or the keyphrases in a text."""
    out_format, source = output_format(out, out_format, FOR_TAGS, input), Source(input, format)
    total = None if input == STANDARD else source.check()
    if total == 0:
        raise GenelError(f"{input}: is empty")
    reuse_memory()
    tagger = Tagger.load(model, device=device, precision=precision)
    types: Counter[str | None] = Counter()

    def tagged() -> Iterator[Document]:
        with progress_bar(out != STANDARD) as bar:
            for document in bar.track(tagger.tag_documents(source), total, description="Tagging"):
                types.update(mention.type for mention in document.mentions)
                yield document

    write_tags(tagged(), out, format=out_format)
    counts = "".join(f", {count:,} {kind}" for kind, count in types.most_common())
    console.print(f"Found {types.total():,} mentions{counts}; wrote {out}")
