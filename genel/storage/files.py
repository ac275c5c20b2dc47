"""Output files that change all at once or not at all."""

import glob
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from genel.errors import GenelError

STANDARD = Path("-")  # standard input or output
UNIQUE = "[0-9a-f]" * 8  # matches what makes a name unique
_OURS = ".genel-output"


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write a text file that takes the place of `path` only if the block ends well."""
    if path == STANDARD:
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
        yield sys.stdout
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sweep_drafts(path: Path) -> None:
    """Delete what killed writers of `path` left behind."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.{UNIQUE}.partial"):
        draft.unlink(missing_ok=True)


def check_output_folder(folder: Path) -> None:
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not (folder / _OURS).exists()):
        raise GenelError(f"{folder}: exists and genel did not make it; choose a new or empty folder")


def claim_output_folder(folder: Path) -> None:
    """Make a folder for results, in which later runs may replace files."""
    check_output_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _OURS).touch()
