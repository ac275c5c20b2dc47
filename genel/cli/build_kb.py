from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genel.runtime.progress import console
from genel.storage.cache import cache_folder
lazy from genel.kb.index import INDEX
lazy from genel.kb.vocabulary import DEFAULT_BACKBONE
lazy from trie_build.build import build_index
lazy from trie_build.download import WIKIMEDIA, download_dumps

_SOURCE = (
    "`wikipedia`, which downloads its dumps; a folder of dumps or of the competition's tables; "
    "a .csv, .json or .jsonl of your own entities; or a text file of Wikipedia titles."
)


def build_kb(
    source: Annotated[str, Argument(help=_SOURCE)],
    out: Annotated[Path, Option(help="The folder for the index.")],
    tokenizer: Annotated[str | None, Option(help="The BART checkpoint to build for.", show_default="bart-base")] = None,
    mirror: Annotated[str | None, Option(help="A mirror of the dumps.", show_default="dumps.wikimedia.org")] = None,
    downloads: Annotated[Path | None, Option(help="Where the dumps are kept.", show_default="in the cache")] = None,
    contact: Annotated[str | None, Option(help="Your e-mail or URL, which Wikimedia asks downloaders for.")] = None,
) -> None:
    """Build the index of a knowledge base."""
    path = Path(source)
    if source == "wikipedia" and (mirror or not path.exists() or path.resolve() == out.resolve()):
        with INDEX.locked(out):  # refuses someone else's folder before the download
            path = download_dumps(mirror or WIKIMEDIA, downloads or cache_folder("dumps"), contact)
    manifest = build_index(path, out, tokenizer or DEFAULT_BACKBONE)
    for cause, count in manifest["skipped"].items():
        if count:
            console.print(f"Skipped {cause}: {count:,}")
    console.print(f"Wrote {manifest['entities']:,} entities under {manifest['names']:,} names to {out}")
