"""The embeddings of the most popular entities, under a usearch index in the cache."""

import shutil
from pathlib import Path

import numpy as np
from usearch.index import Index

from genel.baselines.encoders import Encoders, entity_text
from genel.kb.index import KnowledgeBase
from genel.runtime.progress import console, progress_bar
from genel.storage.cache import cache_folder
from genel.storage.checksums import digest
from genel.storage.store import Store

_STORE = Store("vectors", version=1, command="genel predict --system dense")
_SHARD = 20_000  # entities, which is as much as a kill can lose


def open_vectors(kb: KnowledgeBase, encoders: Encoders, count: int) -> tuple[Index, int]:
    """The index of entities 0 to `count`, and its size in bytes."""
    folder = cache_folder("vectors", digest(kb.manifest, encoders.fingerprint, count)[:16])
    if not _STORE.holds(folder):
        console.print(f"Embedding {count:,} entities in {folder}")
        with _STORE.writing(folder, {}) as files, progress_bar() as bar:
            index = None
            for first in bar.track(range(0, count, _SHARD), description="Embedding"):
                entities = np.arange(first, min(first + _SHARD, count))
                vectors = _shard(folder / "shards" / f"{first}.npy", kb, encoders, entities)
                index = Index(ndim=vectors.shape[1], metric="cos", dtype="i8") if index is None else index
                index.add(entities, vectors.astype(np.float32))
            assert index is not None
            index.save(files / "entities.usearch")
        shutil.rmtree(folder / "shards")
    manifest, files = _STORE.open(folder)
    index = Index.restore(files / "entities.usearch", view=True)
    assert index is not None
    return index, sum(manifest["files"].values())


def _shard(path: Path, kb: KnowledgeBase, encoders: Encoders, entities: np.ndarray) -> np.ndarray:
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".partial.npy")
        np.save(draft, encoders.embed([entity_text(kb, entity) for entity in entities.tolist()]).astype(np.float16))
        draft.replace(path)
    return np.load(path)
