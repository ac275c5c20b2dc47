"""Notices stored files that have changed since they were written, without reading them at every opening."""

import json
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_64

from genel.storage.cache import cache_folder
from genel.storage.checksums import checksum, digest

# Beside the files and not in the manifest, which a release that knows no checksums would copy along with stale ones.
CHECKSUMS = "checksums.json"
_CLOCK_TICK = 2  # seconds; within one, a file can change again and keep its times
_verified: set[str] = set()  # serves where the cache cannot be written


def write_checksums(files: Path, names: Collection[str]) -> None:
    (files / CHECKSUMS).write_text(json.dumps({name: checksum(files / name, xxh3_64) for name in names}, indent=1))


def find_damaged(files: Path, names: Collection[str]) -> Path | None:
    """A file that does not match its checksum. Files that have passed are read again once their state changes."""
    if not (files / CHECKSUMS).exists():  # written before 0.6.0
        return None
    stats = [(files / name).stat() for name in (CHECKSUMS, *names)]
    state = digest([(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats])
    record = cache_folder("verified", digest(str(files.parent.resolve()))[:16])
    with suppress(OSError):
        if state in _verified or record.read_bytes() == state.encode():
            return None
    settled = time.time() - max(stat.st_ctime for stat in stats) > _CLOCK_TICK
    try:
        stored = json.loads((files / CHECKSUMS).read_bytes())
        expected = {files / name: stored[name] for name in names}
    except ValueError, KeyError, TypeError:
        return files / CHECKSUMS
    damaged = next((path for path in expected if checksum(path, xxh3_64) != expected[path]), None)
    if settled and not damaged:
        _verified.add(state)
        with suppress(OSError):
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_bytes(state.encode())
    return damaged
