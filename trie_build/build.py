"""Writes the index that `genel.kb.index.KnowledgeBase` opens."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import marisa_trie
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genel.errors import GenelError
from genel.kb.index import INDEX
from genel.kb.vocabulary import DEFAULT_BACKBONE, Vocabulary
from genel.runtime.progress import console
from trie_build import dumps, own, tables, title_list
from trie_build.columns import each, inverse, mask
from trie_build.entities import (
    Entities,
    description_arrays,
    neighbour_arrays,
    page_arrays,
    prominence,
    resolve_entities,
)
from trie_build.names import Names, collect_names, entity_arrays, folded
from trie_build.sources import Sources
from trie_build.trie import child_arrays, token_keys
from trie_build.words import split_titles, word_arrays


def build_index(source: Path, out: Path, tokenizer: str = DEFAULT_BACKBONE) -> dict[str, Any]:
    """Build the index of `source` in the folder `out`, and return its manifest."""
    if not source.exists():
        raise GenelError(f"{source}: no such file or folder")
    manifest: dict[str, Any] = {}
    with INDEX.writing(out, manifest) as files:
        manifest.update(write_index(read_sources(source), source, files, tokenizer))
    return manifest


def write_index(
    sources: Sources, source: object, files: Path, tokenizer: str, report: Callable[[str], None] = console.print
) -> dict[str, Any]:
    """Fill the folder `files`, and return what the manifest says of it. Each of three stages is told to `report`."""
    vocabulary = Vocabulary.of_backbone(tokenizer)
    try:
        entities = resolve_entities(sources)
    except GenelError as error:
        raise GenelError(f"{source}: {error}") from None
    report(f"Read {len(entities.titles):,} entities from {source}")
    _save(files, neighbour_arrays(sources.statements, entities))
    _write_entities(files, entities)
    names, loose_names = collect_names(sources, entities)
    manifest = {
        "tokenizer": {"name": tokenizer, "fingerprint": vocabulary.fingerprint, "leading_space": True},
        "own": sources.own,
        "entities": len(entities.titles),
        "names": len(names.strings),
        "redirects": len(entities.redirects),
        "statements": sources.statements.shape[1],
        "popularity": "column" if sources.popularity is not None else "statements",
        "skipped": {
            **sources.skipped,
            "items with no title": int((entities.of_item < 0).sum()),
            "redirects that lead to no item": entities.dead_redirects,
        },
    }
    titles = entities.titles
    del sources, entities
    report(f"Building the trie of {len(names.strings):,} names")
    _write_names(files, names, len(titles), vocabulary)
    report("Folding names for loose matching")
    forms = folded(loose_names, titles)
    _save(files, entity_arrays("form", forms, _write_marisa(files / "forms.marisa", forms.strings)))
    del names, loose_names, forms
    _write_words(files, titles)
    return manifest


def read_sources(source: Path) -> Sources:
    if source.is_dir():
        return dumps.read_folder(source) if dumps.holds_dumps(source) else tables.read_folder(source)
    if tables.holds_items(source):
        return tables.read_items(source)
    return own.read_sources(source) if own.holds_entities(source) else title_list.read_sources(source)


def _write_entities(files: Path, entities: Entities) -> None:
    count = len(entities.titles)
    titles = pa.concat_arrays([entities.titles, entities.redirects])
    keys = _write_strings(files, "title", titles, np.append(np.arange(count), entities.of_redirect))
    _save(files, {"entity_title": keys[:count], "prominence": prominence(entities.popularity)})
    _save(files, page_arrays(entities) | description_arrays(entities.descriptions))
    if entities.page_ids is not None:
        _save(files, {"page_id": entities.page_ids.astype(np.min_scalar_type(entities.page_ids.max()))})
    for kind, column in entities.references.items():
        if len(owners := np.flatnonzero(mask(pc.not_equal(column, "")))):
            key_of = np.full(count, -1, np.int32)
            key_of[owners] = _write_strings(files, kind, column.take(owners), owners)
            _save(files, {f"entity_{kind}": key_of})


def _write_strings(files: Path, kind: str, strings: pa.Array, entities: np.ndarray) -> np.ndarray:
    """Write the table from each string to its entity, the first if several share it, and return the strings' keys."""
    keys = _write_marisa(files / f"{kind}s.marisa", strings)
    entity_of = np.empty(keys.max() + 1, np.int32)
    entity_of[keys[::-1]] = entities[::-1]
    _save(files, {f"{kind}_entity": entity_of})
    return keys


def _write_names(files: Path, names: Names, entities: int, vocabulary: Vocabulary) -> None:
    keys = token_keys(names.strings, vocabulary)
    order = pc.sort_indices(keys).to_numpy()
    keys, number = keys.take(order), inverse(order)
    _save(files, {"name_key": _write_marisa(files / "names.marisa", keys)})
    _save(files, {"title_name": number[names.string[:entities]]})
    _save(files, child_arrays(keys, vocabulary))
    _save(files, entity_arrays("name", names, number))


def _write_words(files: Path, titles: pa.Array) -> None:
    words, entity, word = split_titles(titles)
    _save(files, word_arrays(entity, _write_marisa(files / "words.marisa", words)[word], len(words), len(titles)))


def _write_marisa(path: Path, keys: pa.Array) -> np.ndarray:
    """Write a marisa trie, and return the id that it gave each key."""
    trie = marisa_trie.Trie(each(keys))
    path.write_bytes(trie.tobytes())
    return np.fromiter(map(trie.key_id, each(keys)), np.int32, len(keys))


def _save(files: Path, arrays: dict[str, np.ndarray]) -> None:
    for name, array in arrays.items():
        np.save(files / f"{name}.npy", array, allow_pickle=False)
