"""Hashes of values, files and folders."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any


def digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()


def _is_text(path: Path) -> bool:
    return path.is_file() and not {".txt", ".ann"}.isdisjoint(suffix.lower() for suffix in path.suffixes)


def checksum(path: Path, algorithm: str | Callable[[], Any] = "sha256") -> str:
    """Of a file, or of the texts and annotations in a folder."""
    if path.is_dir():
        files = [(each.relative_to(path).parts, checksum(each)) for each in sorted(path.glob("**/*")) if _is_text(each)]
        return digest(files)
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
