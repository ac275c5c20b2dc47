"""Folders of files that are replaced all at once: indexes, models, checkpoints and caches."""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from genel.errors import GenelError
from genel.storage.files import UNIQUE, replacing, sweep_drafts
from genel.storage.integrity import CHECKSUMS, find_damaged, write_checksums


@dataclass(frozen=True)
class Store:
    """A kind of folder: a JSON manifest that points at a subfolder of files, so that one rename swaps them all."""

    kind: str
    version: int
    command: str  # makes such a folder

    def manifest_path(self, folder: Path) -> Path:
        return folder / f"genel-{self.kind}.json"

    @property
    def patterns(self) -> list[str]:
        """They match the manifest and the files."""
        return [f"genel-{self.kind}.json", f"{self._subfolders}/*"]

    @property
    def _subfolders(self) -> str:
        return f"{self.kind}-{UNIQUE}"

    def claim(self, folder: Path) -> FileLock:
        """Make `folder` if need be, and return its lock. A folder that holds someone else's files is refused."""
        lock = folder / f".genel-{self.kind}.lock"
        ours = lock.exists() or self.manifest_path(folder).exists()
        if folder.exists() and not ours and (folder.is_file() or any(folder.iterdir())):
            raise GenelError(f"{folder}: exists and is not a genel {self.kind}; choose a new or empty folder")
        folder.mkdir(parents=True, exist_ok=True)
        if not self.manifest_path(folder).exists():
            self._write_manifest(folder, {})
        return FileLock(lock, timeout=0, is_singleton=True)

    @contextmanager
    def locked(self, folder: Path) -> Iterator[None]:
        is_new = not folder.exists()
        lock = self.claim(folder)
        try:
            lock.acquire()
        except Timeout:
            raise GenelError(f"{folder}: another process is writing this {self.kind}; wait for it") from None
        try:
            sweep_drafts(self.manifest_path(folder))
            yield
        finally:
            lock.release()
            claims = {self.manifest_path(folder), Path(lock.lock_file)}
            if is_new and not self.holds(folder) and set(folder.iterdir()) <= claims:
                shutil.rmtree(folder)  # nothing came of it

    @contextmanager
    def writing(self, folder: Path, manifest: dict[str, Any]) -> Iterator[Path]:
        """Yield an empty subfolder to fill. `manifest` may be added to until the block ends."""
        with self.locked(folder):
            files = folder / f"{self.kind}-{uuid.uuid4().hex[:8]}"
            files.mkdir()
            try:
                yield files
                sizes = {path.name: path.stat().st_size for path in sorted(files.iterdir()) if path.name != CHECKSUMS}
                write_checksums(files, sizes)
                for path in files.iterdir():
                    shutil.copymode(self.manifest_path(folder), path)  # safetensors would let no one else read
                    with path.open("rb+") as file:
                        os.fsync(file.fileno())
            except BaseException:
                shutil.rmtree(files)
                raise
            self._write_manifest(folder, {**manifest, "folder": files.name, "files": sizes})
            for stale in set(folder.glob(self._subfolders)) - {files}:
                shutil.rmtree(stale, ignore_errors=True)

    def holds(self, folder: Path) -> bool:
        """Whether a write to `folder` has ever finished."""
        return self.manifest_path(folder).exists() and "folder" in self._read_manifest(folder)

    def open(self, folder: Path) -> tuple[dict[str, Any], Path]:
        """The manifest and the subfolder, once every file is known to be there and whole."""
        if not self.holds(folder):
            raise GenelError(f"{folder}: holds no finished genel {self.kind}; make one with `{self.command}`")
        manifest = self._read_manifest(folder)
        if manifest["version"] > self.version:
            raise GenelError(f"{folder}: format version {manifest['version']} is newer than this genel; upgrade genel")
        files = folder / manifest["folder"]
        for name, size in manifest["files"].items():
            if not (files / name).is_file() or (files / name).stat().st_size != size:
                raise GenelError(f"{files / name}: missing or truncated; copy it again, or rerun `{self.command}`")
        if damaged := find_damaged(files, manifest["files"]):
            raise GenelError(f"{damaged}: damaged (its checksum differs); copy it again, or rerun `{self.command}`")
        return manifest, files

    def read[T](self, folder: Path, reader: Callable[[dict[str, Any], Path], T]) -> T:
        """Give `reader` what `open` gives, and again if a writer replaced the files in the meantime."""
        while True:
            before = self.holds(folder) and self._read_manifest(folder)
            try:
                return reader(*self.open(folder))
            except GenelError, OSError:
                if before == (self.holds(folder) and self._read_manifest(folder)):
                    raise

    def open_or_build(
        self, folder: Path, build: Callable[[Path], dict[str, Any] | None]
    ) -> tuple[dict[str, Any], Path]:
        """Of several processes that find a cache missing or damaged, one fills it with `build` and the others wait.

        What `build` returns goes into the manifest.
        """
        with suppress(GenelError):
            return self.open(folder)
        with FileLock(folder.with_suffix(".lock")):
            with suppress(GenelError):
                return self.open(folder)
            manifest: dict[str, Any] = {}
            with self.writing(folder, manifest) as files:
                manifest.update(build(files) or {})
        return self.open(folder)

    def _write_manifest(self, folder: Path, manifest: dict[str, Any]) -> None:
        with replacing(self.manifest_path(folder)) as file:
            file.write(json.dumps({"version": 0} | manifest | {"version": self.version}, indent=1) + "\n")

    def _read_manifest(self, folder: Path) -> dict[str, Any]:
        try:
            manifest = json.loads(self.manifest_path(folder).read_bytes())
            return {**manifest, "version": int(manifest["version"])}
        except ValueError, KeyError, TypeError:
            raise GenelError(f"{self.manifest_path(folder)}: damaged; copy it again or delete the folder") from None
