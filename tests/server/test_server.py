import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Thread

import httpx
import pytest
import uvicorn
import world

from genel import Document, Linker, Mention
from genel.formats import nif
from genel.server.app import MAX_BODY, make_app
from trie_build.own import Entry
from trie_build.update import update_index

RODEO = {"id": 7, "text": world.CORPUS[1].text}


@pytest.fixture
def app(model, kb, tagger, tmp_path):
    return make_app(Linker.load(model, shutil.copytree(kb.folder, tmp_path / "kb"), tagger=tagger, threshold=0))


@pytest.fixture
def client(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := Thread(target=server.run, args=([listener],))).start()
        with httpx.Client(
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=60, trust_env=False
        ) as client:
            yield client
        server.should_exit = True
        thread.join()


@pytest.fixture
def held(app, monkeypatch):
    """Holds the linker in its first batch until `go` is set."""
    linker, started, go = app.state.batcher.linker, Event(), Event()
    link_chunks, sizes = linker.link_chunks, []

    def slow(chunks):
        sizes.append(sum(map(len, chunks := list(chunks))))
        started.set()
        go.wait(30)
        if any(document.id == "bad" for chunk in chunks for document in chunk):
            raise RuntimeError
        return link_chunks(chunks)

    monkeypatch.setattr(linker, "link_chunks", slow)
    yield started, go, sizes
    go.set()


def titles(record):
    return [mention["title"] for mention in record["mentions"]]


def test_json(client):
    answer = client.post("/link", json=RODEO).json()
    assert (answer["id"], titles(answer)) == (7, ["Paris, Texas", "Texas"])
    marked = RODEO | {"mentions": [{"start": 18, "end": 23, "candidates": ["Gaul"]}]}
    assert list(map(titles, client.post("/link", json=[marked, {"text": ""}]).json())) == [["France"], []]
    assert client.post("/link", json=[]).json() == []
    assert set(client.get("/openapi.json").json()["paths"]) == {"/link", "/nif", "/health"}


def test_nif(client):
    request = f'<urn:request#char=0,1> <{nif.NIF.isString}> "{RODEO["text"]}" .'
    (document,) = nif.parse(client.post("/nif", content=request).text)
    assert (document.id, document.mentions[1].title) == ("urn:request", "http://en.wikipedia.org/wiki/Texas")


def test_refusals(client):
    outside = client.post("/link", json={"text": "a", "mentions": [{"start": 0, "end": 5}]})
    assert (outside.status_code, "lies outside" in outside.json()["detail"]) == (422, True)
    for body in (b"{", b'{"text": "\\ud800"}', b'{"text": 5}'):
        assert client.post("/link", content=body, headers={"Content-Type": "application/json"}).status_code == 422
    assert [client.post("/nif", content=body).status_code for body in (b"<a", b"\xff")] == [422, 422]
    assert client.post("/link", json={"text": "a" * MAX_BODY}).status_code == 413
    assert client.post("/nif", content=iter([b"a" * MAX_BODY] * 2)).status_code == 413
    assert client.get("/health", headers={"Host": "example.org"}).status_code == 400


def test_concurrent_requests_each_get_their_own_answer(client):
    with ThreadPoolExecutor(14) as pool:
        answers = pool.map(lambda document: client.post("/link", json={"text": document.text}).json(), world.CORPUS * 4)
        assert list(map(titles, answers)) == [[m.title for m in document.mentions] for document in world.CORPUS * 4]


def test_waiting_requests_share_a_batch_and_one_cannot_spoil_it(app, held):
    started, go, sizes = held
    app.state.batcher.submit(world.CORPUS[:1])
    started.wait(30)
    good, bad = (app.state.batcher.submit([Document(id, "Paris", (Mention(0, 5),))]) for id in ("good", "bad"))
    go.set()
    assert isinstance(bad.exception(30), RuntimeError) and len(good.result(30)[0]) == 1
    assert sizes == [1, 2, 1, 1]


def test_overload_is_refused_and_passes(app, client, held):
    started, go, _ = held
    app.state.batcher.capacity = 30
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(client.post, "/link", json=RODEO)
        started.wait(30)
        refused = client.post("/link", json=RODEO)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert client.get("/health").json()["load"] > 0.5
        assert client.post("/link", json=[RODEO] * 2).status_code == 413
        go.set()
        assert first.result().status_code == 200


def test_an_added_entity_is_linked_at_once(client, tmp_path):
    update_index(tmp_path / "kb", [Entry("M", "Mars", [], "", "", 0)])
    asked = {"text": "Mars", "mentions": [{"start": 0, "end": 4, "candidates": ["Mars"]}]}
    assert titles(client.post("/link", json=asked).json()) == ["Mars"]


def test_the_page_shows_links_and_keeps_text_as_text(client, browser):
    page = browser.new_page()
    page.goto(str(client.base_url))
    page.fill("textarea", "😀 <img src=x> The zoo fed its [[python]] a rat .")
    page.click("button")
    assert page.text_content("tbody td") == "python"
    assert page.text_content("#marked") == "😀 <img src=x> The zoo fed its python a rat ."
    assert page.get_attribute("mark a", "href").startswith("http://en.wikipedia.org/wiki/")
    assert page.locator("img").count() == 0
