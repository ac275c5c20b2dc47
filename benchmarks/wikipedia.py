"""`build-kb wikipedia` at full size, on made-up dumps from a mirror on loopback, and a change to that index."""

from collections.abc import Iterator
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from threading import Thread

import typer

from benchmarks.dumps import Mirror, page, prop, redirect, write_run
from benchmarks.processes import run_genel
from genel.kb.index import KnowledgeBase


def main(
    mirror: Path,
    kb: Path = Path("kb"),
    articles: int = 7_000_000,
    redirects: int = 11_000_000,
    others: int = 45_000_000,
    make_only: bool = False,
) -> None:
    """The dumps are made in the folder MIRROR, once, from the titles of KB. OTHERS are pages of other namespaces."""
    if not (mirror / "enwiki").exists():
        _make(mirror, KnowledgeBase(kb), articles, redirects, others)
    if make_only:
        return
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=mirror))
    Thread(target=server.serve_forever, daemon=True).start()
    with TemporaryDirectory() as scratch:
        out, url = Path(scratch) / "kb", f"http://127.0.0.1:{server.server_port}"
        print("build-kb:", run_genel("build-kb", "wikipedia", "--mirror", url, "--downloads", scratch, "--out", out))
        print(KnowledgeBase(out).summary())
        (own := Path(scratch) / "own.csv").write_text(
            "id,title\n" + "".join(f"own{n},Own entity {n}\n" for n in range(12))
        )
        removals = (word for number in range(1, 13) for word in ("--remove", f"Q{articles - number}"))
        print("adding and removing a dozen:", run_genel("kb", "--kb", out, "--add", own, *removals))


def _make(mirror: Path, kb: KnowledgeBase, articles: int, redirects: int, others: int) -> None:
    real, random = [kb.title(entity) for entity in range(len(kb))], Random(0)
    words = [title.partition(" ")[0] for title in real[:100_000]]

    def title(number: int) -> str:
        return real[number] if number < len(real) else f"{random.choice(words)} {real[number % len(real)]}"

    titles = list(map(title, range(articles)))

    def pages() -> Iterator[str]:
        yield from (page(id, name, size=random.randrange(200, 50_000)) for id, name in enumerate(titles))
        yield from (page(id, title(id), redirects=True) for id in range(articles, articles + redirects))
        for id in range(articles + redirects, articles + redirects + others):
            yield page(id, real[id % len(real)], namespace=1 + id % 3)

    def properties() -> Iterator[str]:
        for id, name in enumerate(titles):
            yield prop(id, "wikibase_item", f"Q{id}")
            yield prop(id, "wikibase-shortdesc", f"Something to do with {real[id * 7 % len(real)]}")
            yield prop(id, "disambiguation") if id % 20 == 0 else prop(id, "defaultsort", name)

    targets = (
        redirect(id, titles[int(articles * random.random() ** 2)]) for id in range(articles, articles + redirects)
    )
    write_run(mirror, "20260901", {"page": pages(), "redirect": targets, "page_props": properties()})


if __name__ == "__main__":
    typer.run(main)
