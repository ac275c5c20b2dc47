"""The embeddings of the most popular entities, under a faiss index in the cache."""

import shutil
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from genel.baselines.encoders import Encoders, entity_text
from genel.kb.index import KnowledgeBase
from genel.runtime.progress import console, progress_bar
from genel.storage.cache import cache_folder
from genel.storage.checksums import digest
from genel.storage.store import Store

_STORE = Store("vectors", version=2, command="genel predict --system dense")
_SHARD = 20_000  # entities, which is as much as a kill can lose
_KIND = "HNSW16,SQfp16"  # a graph of neighbours over half-precision vectors, which need no training
_BUILD_BREADTH, _SEARCH_BREADTH = 128, 64


def open_vectors(kb: KnowledgeBase, encoders: Encoders, count: int) -> tuple[faiss.Index, int]:
    """The index of entities 0 to `count`, and its size in bytes."""
    folder = cache_folder("vectors", digest(_STORE.version, kb.manifest, encoders.fingerprint, count)[:16])

    def build(files: Path) -> None:
        console.print(f"Embedding {count:,} entities in {folder}")
        width = encoders.retriever.get_embedding_dimension()
        assert width
        index: Any = faiss.index_factory(width, _KIND, faiss.METRIC_INNER_PRODUCT)
        index.hnsw.efConstruction, index.hnsw.efSearch = _BUILD_BREADTH, _SEARCH_BREADTH
        with progress_bar() as bar:
            for first in bar.track(range(0, count, _SHARD), description="Embedding"):
                entities = np.arange(first, min(first + _SHARD, count))
                index.add(_shard(folder / "shards" / f"{first}.npy", kb, encoders, entities))
        with (files / "entities.faiss").open("wb") as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]
        shutil.rmtree(folder / "shards")

    manifest, files = _STORE.open_or_build(folder, build)
    return faiss.read_index(str(files / "entities.faiss"), faiss.IO_FLAG_MMAP_IFC), sum(manifest["files"].values())


def _shard(path: Path, kb: KnowledgeBase, encoders: Encoders, entities: np.ndarray) -> np.ndarray:
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".partial.npy")
        np.save(draft, encoders.embed([entity_text(kb, entity) for entity in entities.tolist()]).astype(np.float16))
        draft.replace(path)
    return np.load(path)
