"""The built-in KB: the entities in the label set of the model in the package."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from genel.candidates.anchors import ANCHORS_FILE, DESCRIPTIONS_FILE, SCHEMA, read_anchors
from genel.kb.titles import unqualified
from genel.runtime.progress import console, progress_bar
from trie_build.build import write_index
from trie_build.columns import TEXT, map_text
from trie_build.sources import Sources

_STAGES = 4
_LEAST_LINKS = 2  # from a name to an entity, for an alias


def write_default_index(model: Path, tokenizer: str, files: Path) -> dict[str, Any]:
    """`model` is the folder of a model's files."""
    console.print("Building the built-in KB, which happens only once")
    with progress_bar() as bar:
        task = bar.add_task("Reading the entities", total=_STAGES)

        def report(stage: str) -> None:
            bar.update(task, description=stage, advance=1)

        manifest = write_index(_sources(model), "the model's label set", files, tokenizer, report)
        report("Built")
    pa.default_memory_pool().release_unused()  # before the model is loaded beside it
    return manifest


def _sources(model: Path) -> Sources:
    """An entity's popularity is its number of links. A name is an alias of the entity that most of its links mean."""
    labels = json.loads((model / "labels.json").read_bytes()).items()
    rows = [{"name": name, "title": title, "count": n} for title, names in labels for name, n in names.items()]
    table = pa.concat_tables([read_anchors(model / ANCHORS_FILE), pa.Table.from_pylist(rows, SCHEMA)])
    names, titles = (table[column].cast(TEXT).combine_chunks().dictionary_encode() for column in ("name", "title"))
    name, entity, count = names.indices.to_numpy(), titles.indices.to_numpy(), table["count"].to_numpy()
    is_alias = (count >= _LEAST_LINKS) & (2 * count > np.bincount(name, count)[name])
    is_alias &= pc.not_equal(table["name"], table["title"]).to_numpy()
    described = parquet.read_table(model / DESCRIPTIONS_FILE)
    descriptions = described["description"].take(pc.index_in(titles.dictionary, described["title"].cast(TEXT)))
    return Sources(
        titles=titles.dictionary,
        labels=map_text(unqualified, titles.dictionary),
        descriptions=descriptions.fill_null("").cast(TEXT).combine_chunks(),
        popularity=np.bincount(entity, count),
        aliases=names.dictionary.take(name[is_alias]),
        alias_items=entity[is_alias],
    )
