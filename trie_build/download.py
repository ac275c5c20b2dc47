"""Downloads the newest finished dumps of English Wikipedia."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
from filelock import FileLock

from genel import __version__
from genel.errors import GenelError, first_line
from genel.runtime.progress import console, progress_bar
from genel.storage.checksums import checksum
from trie_build.dumps import TABLES

WIKIMEDIA = "https://dumps.wikimedia.org"
_RUNS_TRIED = 4
_PAUSES = (1, 5, 20)  # seconds, after each failure in a row
_PASSING = (429, 500, 502, 503, 504)
_MB = 10**6


@dataclass(frozen=True)
class _Dump:
    name: str
    size: int
    sha1: str


def download_dumps(mirror: str, root: Path, contact: str | None = None) -> Path:
    """Returns the run's folder in `root`. Whole files are kept, and a partial one goes on from where it stopped."""
    # Wikimedia refuses a library's default User-Agent.
    agent = f"genel/{__version__} (entity linker{f'; {contact}' if contact else ''}) httpx/{httpx.__version__}"
    if not (agent.isascii() and agent.isprintable()):
        raise GenelError("--contact must be an e-mail address or a URL, in ASCII")
    headers = {"User-Agent": agent, "Accept-Encoding": "identity"}
    try:
        with httpx.Client(base_url=f"{mirror.rstrip('/')}/enwiki/", headers=headers, follow_redirects=True) as client:
            client.timeout = httpx.Timeout(60)
            date, dumps = _newest_run(client)
            folder = root / f"enwiki-{date}"
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"):
                for dump in dumps:
                    _fetch(client, f"{date}/{dump.name}", dump, folder / dump.name)
            return folder
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cure = "run the command again to resume, try a --mirror, or build from a folder of dumps"
        raise GenelError(f"cannot download from {mirror} ({first_line(error)}); {cure}") from None


def _newest_run(client: httpx.Client) -> tuple[str, list[_Dump]]:
    dates = sorted(set(re.findall(r'href="(\d{8})/?"', client.get("").raise_for_status().text)), reverse=True)
    for date in dates[:_RUNS_TRIED]:
        if (response := client.get(f"{date}/dumpstatus.json")).status_code == 404:
            continue
        try:
            jobs, dumps = response.raise_for_status().json()["jobs"], []
            for table in TABLES:
                job, name = jobs[table.replace("_", "") + "table"], f"enwiki-{date}-{table}.sql.gz"
                if job["status"] == "done":
                    dumps.append(_Dump(name, int(job["files"][name]["size"]), job["files"][name]["sha1"]))
        except ValueError, KeyError, TypeError:
            continue  # a run that has only begun
        if len(dumps) == len(TABLES):
            return date, dumps
    raise GenelError(f"{client.base_url}: lists no run in which the dumps of {', '.join(TABLES)} are finished")


def _fetch(client: httpx.Client, url: str, dump: _Dump, path: Path) -> None:
    if path.exists() and checksum(path, "sha1") == dump.sha1:
        return
    partial, failures = path.with_name(path.name + ".partial"), 0
    partial.touch()
    console.print(f"Downloading {dump.name}, {dump.size / _MB:,.0f} MB, to {path.parent}")
    while (before := partial.stat().st_size) < dump.size:
        try:
            _append(client, url, dump, partial)
            if partial.stat().st_size == before:
                raise httpx.ReadError(f"{dump.name} is shorter than the run's status says")
        except httpx.HTTPError as error:
            failures = 0 if partial.stat().st_size > before else failures
            refused = isinstance(error, httpx.HTTPStatusError) and error.response.status_code not in _PASSING
            if refused or failures == len(_PAUSES):
                raise
            time.sleep(_PAUSES[failures])
            failures += 1
    if checksum(partial, "sha1") != dump.sha1:
        partial.unlink()
        raise GenelError(f"{dump.name}: does not match its checksum, and was deleted; run the command again")
    partial.replace(path)


def _append(client: httpx.Client, url: str, dump: _Dump, partial: Path) -> None:
    have = partial.stat().st_size
    with client.stream("GET", url, headers={"Range": f"bytes={have}-"} if have else {}) as response:
        resumed = response.raise_for_status().status_code == 206  # a server may ignore the range
        with partial.open("ab" if resumed else "wb") as file, progress_bar() as bar:
            task = bar.add_task("MB", total=dump.size // _MB)
            for piece in response.iter_raw():
                file.write(piece)
                bar.update(task, completed=file.tell() // _MB)
                if file.tell() > dump.size:
                    break
