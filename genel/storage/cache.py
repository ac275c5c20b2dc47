"""Where genel keeps what it can make again."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from genel.storage.store import Store


def cache_folder(*names: str) -> Path:
    return user_cache_path("genel", appauthor=False).joinpath(*names)


def open_or_build(store: Store, folder: Path, build: Callable[[Path], None]) -> tuple[dict[str, Any], Path]:
    """Of several processes that find `folder` missing, one fills it with `build` and the others wait."""
    if not store.holds(folder):
        with FileLock(folder.with_suffix(".lock")):
            if not store.holds(folder):
                with store.writing(folder, {}) as files:
                    build(files)
    return store.open(folder)
