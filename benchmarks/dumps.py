"""Made-up dumps in Wikimedia's format, and a mirror of them on loopback. The tests use both too."""

import gzip
import hashlib
import json
import re
import shutil
from collections.abc import Iterable
from http.server import SimpleHTTPRequestHandler
from itertools import islice
from pathlib import Path

COLUMNS = {
    "page": "page_id page_namespace page_title page_is_redirect page_is_new page_random page_touched "
    "page_links_updated page_latest page_len page_content_model page_lang",
    "redirect": "rd_from rd_namespace rd_title rd_interwiki rd_fragment",
    "page_props": "pp_page pp_propname pp_value pp_sortkey",
}
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\r": "\\r", "\0": "\\0"})


def quoted(text: str) -> str:
    return f"'{text.translate(_ESCAPES)}'"


def page(id: int, title: str, redirects: bool = False, size: int = 100, namespace: int = 0) -> str:
    stamps = "0.331671126,'20260901000000','20260901000000'"
    return f"({id},{namespace},{quoted(title.replace(' ', '_'))},{redirects:d},0,{stamps},{id},{size},'wikitext',NULL)"


def redirect(id: int, target: str, namespace: int = 0, interwiki: str = "") -> str:
    return f"({id},{namespace},{quoted(target.replace(' ', '_'))},'{interwiki}','')"


def prop(id: int, name: str, value: str = "") -> str:
    return f"({id},'{name}',{quoted(value)},NULL)"


def write_run(root: Path, date: str, tables: dict[str, Iterable[str]], line_end: str = "") -> Path:
    """A run's folder, with its dumpstatus.json. MariaDB ends a line after each row, and MySQL does not."""
    folder, jobs = root / "enwiki" / date, {}
    folder.mkdir(parents=True)
    for table, rows in tables.items():
        path, rows = folder / f"enwiki-{date}-{table}.sql.gz", iter(rows)
        with gzip.open(path, "wt", 1, encoding="utf-8", errors="surrogateescape", newline="") as file:
            columns = "".join(f"  `{name}` blob,\n" for name in COLUMNS[table].split())
            file.write(f"-- MySQL dump\nCREATE TABLE `{table}` (\n{columns}  PRIMARY KEY (`id`)\n) ENGINE=InnoDB;\n")
            while some := list(islice(rows, 8000)):
                file.write(f"INSERT INTO `{table}` VALUES{line_end or ' '}{(',' + line_end).join(some)};\n")
        with path.open("rb") as file:
            facts = {"size": path.stat().st_size, "sha1": hashlib.file_digest(file, "sha1").hexdigest()}
        jobs[table.replace("_", "") + "table"] = {"status": "done", "files": {path.name: facts}}
    (folder / "dumpstatus.json").write_text(json.dumps({"jobs": jobs}))
    return folder


class Mirror(SimpleHTTPRequestHandler):
    """Serves a folder, with ranges, to clients that say who they are."""

    def do_GET(self) -> None:
        wanted = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        if not self.headers.get("User-Agent", "").startswith("genel/"):
            self.send_error(403)
        elif wanted:
            path, first = Path(self.translate_path(self.path)), int(wanted[1])
            size = path.stat().st_size
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{size - 1}/{size}")
            self.send_header("Content-Length", str(size - first))
            self.end_headers()
            with path.open("rb") as file:
                file.seek(first)
                shutil.copyfileobj(file, self.wfile)
        else:
            super().do_GET()

    def log_message(self, *_: object) -> None:
        pass
