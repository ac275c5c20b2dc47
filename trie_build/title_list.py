"""Reads a plain list of Wikipedia's titles, and refuses a file that is something else."""

import re
from pathlib import Path

import pyarrow as pa

from genel.errors import GenelError
from genel.formats.text import extension, read_lines
from genel.kb.titles import spellings, unqualified
from trie_build.columns import TEXT, map_text
from trie_build.sources import Sources, tidy_names

_OTHER_EXTENSION = re.compile(r"\.(ya?ml|toml|xml|html?|md|ttl|nt|rdf|owl|obo|sql|xls[xm]?|ods|parquet)")
_HEADINGS = ("title", "page_title", "wikipedia_title", "name")
_OTHER_FILE = re.compile(  # the first line of JSON, of XML or of a table
    r"""^[\[{]\s*([{"]|$) | ^<\?xml | \| | (^|[,;])\s*"?(id|title|name)"?\s*[,;] | [,;]\s*"?(id|title|name)"?$""",
    re.IGNORECASE | re.VERBOSE,
)
_SOURCES = "give one title a line in a .txt, or entities with an id and a title as .csv, .tsv, .json or .jsonl"


def read_sources(path: Path) -> Sources:
    if _OTHER_EXTENSION.fullmatch(extension(path)):
        raise GenelError(f"{path}: cannot read a {extension(path)} file; {_SOURCES}")
    listed: list[str] = []
    for row, line in enumerate(map(str.strip, read_lines(path)), 1):
        if "\t" in line or "\0" in line or (not listed and _OTHER_FILE.search(line)):
            raise GenelError.at(path, row, f"{line[:40]!r} is no title; {_SOURCES}")
        if line and (listed or line not in _HEADINGS):
            listed.append(spellings(line)[0])
    titles = tidy_names(path, pa.array(listed, TEXT))
    return Sources(titles, map_text(unqualified, titles), pa.repeat(pa.scalar("", TEXT), len(titles)), popularity=None)
