import shutil
import socket
from threading import Event, Thread
from types import SimpleNamespace

import httpx
import pytest

from genel import Linker
from genel.runtime.batches import batched
from genel.server.run import Server


@pytest.fixture
def server(model, kb, tagger, tmp_path):
    linker = Linker.load(model, shutil.copytree(kb.folder, tmp_path / "kb"), tagger=tagger, threshold=0)
    return Server(linker, "127.0.0.1", 0)


@pytest.fixture
def client(server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := Thread(target=server.run, args=([listener],))).start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
            yield client
        server.should_exit = True
        thread.join()


@pytest.fixture
def endless(server, monkeypatch):
    """A `text` whose batches never run out, and whether the work on it has `started` and `ended`."""
    linker = server.scheduler.linker
    link_chunks, work = linker.link_chunks, SimpleNamespace(text="on and on " * 1000, started=Event(), ended=Event())

    def link_for_ever(chunks):
        chunks = list(chunks)
        if any(document.text == work.text for chunk in chunks for document in chunk):
            try:
                for _ in batched(range(3000), lambda _: 100, 100):
                    work.started.set()
                    work.ended.wait(0.02)
                raise TimeoutError
            finally:
                work.ended.set()
        return link_chunks(chunks)

    monkeypatch.setattr(linker, "link_chunks", link_for_ever)
    return work
