"""`genel serve` under many clients, beside `genel predict` on the same documents."""

import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import typer

from benchmarks.interfaces import record_of, write_documents
from benchmarks.processes import run_genel
from genel.formats import read_documents
from genel.runtime.memory import PeakMemory


def main(test: Path, kb: Path = Path("kb"), clients: int = 32, seconds: int = 60) -> None:
    """Each client sends one document of TEST after another. The clients share the machine with the server."""
    documents = list(read_documents(test))
    with TemporaryDirectory() as scratch:
        source = write_documents(Path(scratch) / "in.jsonl", documents)
        cost = run_genel("predict", source, "--kb", kb, "--out", Path(scratch) / "out.jsonl")
    theirs = sum(len(document.mentions) for document in documents) / cost.seconds
    print(f"predict: {theirs:.0f} mentions a second")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", "genel", "serve", "--kb", str(kb), "--port", str(port)])
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
    records, outcomes = cycle(list(map(record_of, documents))), Counter[str]()

    def ask_until(deadline: float) -> int:
        mentions = 0
        while time.perf_counter() < deadline:
            response = client.post("/link", json=(record := next(records)))
            spans = [{key: m[key] for key in ("start", "end")} for m in response.json().get("mentions", ())]
            outcomes["answered" if spans == record["mentions"] else f"lost with status {response.status_code}"] += 1
            mentions += len(spans)
        return mentions

    try:
        while server.poll() is None:
            with suppress(httpx.ConnectError):
                client.get("/health")
                break
            time.sleep(0.2)
        for half in ("first", "second"):
            start = time.perf_counter()
            with PeakMemory(server.pid) as memory, ThreadPoolExecutor(clients) as pool:
                mentions = sum(pool.map(ask_until, [start + seconds / 2] * clients))
            ours = mentions / (time.perf_counter() - start)
            print(f"serve, {half} half: {ours:.0f} a second, {ours / theirs:.0%}; {memory.bytes / 1e9:.2f} GB private")
        print(dict(outcomes))
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    typer.run(main)
