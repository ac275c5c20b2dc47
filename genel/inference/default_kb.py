"""Opens the KB that a user names, or else the built-in one, whose index is built on first use."""

import atexit
import shutil
from functools import cache, partial
from pathlib import Path
from tempfile import mkdtemp

from genel.assets import DEFAULT_MODEL
from genel.kb.index import INDEX, KnowledgeBase
from genel.model.store import MODEL
from genel.storage.cache import cache_folder
lazy from trie_build.default_kb import write_default_index


def open_kb(source: str | Path | None) -> KnowledgeBase:
    if source:
        return KnowledgeBase(source)
    manifest, files = MODEL.open(DEFAULT_MODEL)
    build = partial(write_default_index, files, manifest["recipe"]["backbone"])
    try:
        INDEX.open_or_build(folder := cache_folder("kb", f"{manifest['folder']}-{INDEX.version}"), build)
    except OSError:  # a cache that cannot be written only costs time
        INDEX.open_or_build(folder := _scratch() / "kb", build)
    return KnowledgeBase(folder)


@cache
def _scratch() -> Path:
    folder = mkdtemp(prefix="genel-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
