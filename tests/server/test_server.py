from concurrent.futures import ThreadPoolExecutor

import pytest
import world

from genel.formats import nif
from trie_build.own import Entry
from trie_build.update import update_index

RODEO = {"id": 7, "text": world.CORPUS[1].text}


def titles(record):
    return [mention["title"] for mention in record["mentions"]]


def test_json(client):
    answer = client.post("/link", json=RODEO).json()
    assert (answer["id"], titles(answer)) == (7, ["Paris, Texas", "Texas"])
    marked = RODEO | {"mentions": [{"start": 18, "end": 23, "candidates": ["Gaul"]}]}
    assert list(map(titles, client.post("/link", json=[marked, {"text": ""}]).json())) == [["France"], []]
    assert client.post("/link", json=[]).json() == []
    assert set(client.get("/openapi.json").json()["paths"]) == {"/link", "/nif", "/health"}


def test_a_request_is_read_as_a_line_of_a_file_is(client):
    mention = b'{"start": 3, "end": 8, "text": "Paris", "note": 1}'  # in JavaScript's offsets
    body = b'{"text": "\\ud83d\\ude00 Paris .", "own": "\\ud800", "mentions": [%s]}' % mention
    answer = client.post("/link", content=body, headers={"Content-Type": "application/json"}).json()
    assert (answer["own"], answer["mentions"][0]["start"], answer["mentions"][0]["note"]) == ("\ud800", 2, 1)


def test_nif(client):
    request = f'<urn:request#char=0,1> <{nif.NIF.isString}> "{RODEO["text"]}" .'
    (document,) = nif.parse(client.post("/nif", content=request).text)
    assert (document.id, document.mentions[1].title) == ("urn:request", "http://en.wikipedia.org/wiki/Texas")


def test_refusals(client):
    outside = client.post("/link", json={"text": "a", "mentions": [{"start": 0, "end": 5}]})
    assert (outside.status_code, "lies outside" in outside.json()["detail"]) == (422, True)
    for body in (b"{", b'{"text": "\\ud800"}', b'{"text": 5}', b'{"text": "a", "mention": []}'):
        assert client.post("/link", content=body, headers={"Content-Type": "application/json"}).status_code == 422
    assert [client.post("/nif", content=body).status_code for body in (b"<a", b"\xff")] == [422, 422]
    assert client.get("/health", headers={"Host": "example.org"}).status_code == 400


@pytest.mark.parametrize(
    ("route", "body", "limit"),
    [
        ("/link", {"json": {"text": "a " * 350_000}}, "640,000 characters"),
        ("/link", {"json": [{"text": "a " * 175_000, "mentions": []}] * 2}, "640,000 characters"),
        ("/link", {"json": {"text": "a", "mentions": [{"start": 0, "end": 1}] * 20_001}}, "20,000 marked mentions"),
        ("/link", {"json": {"text": "é" * 600_000}}, "1,000,000 bytes"),
        ("/nif", {"content": iter([b"a" * 600_000] * 2)}, "1,000,000 bytes"),
    ],
)
def test_too_large_a_request_is_told_the_limit(client, route, body, limit):
    refused = client.post(route, **body)
    assert (refused.status_code, limit in refused.json()["detail"]) == (413, True)


def test_concurrent_requests_each_get_their_own_answer(client):
    with ThreadPoolExecutor(14) as pool:
        answers = pool.map(lambda document: client.post("/link", json={"text": document.text}).json(), world.CORPUS * 4)
        assert list(map(titles, answers)) == [[m.title for m in document.mentions] for document in world.CORPUS * 4]


def test_an_added_entity_is_linked_at_once(client, tmp_path):
    update_index(tmp_path / "kb", [Entry("M", "Mars", [], "", "", 0)])
    asked = {"text": "Mars", "mentions": [{"start": 0, "end": 4, "candidates": ["Mars"]}]}
    assert titles(client.post("/link", json=asked).json()) == ["Mars"]


def test_a_request_says_what_to_find(client):
    assert client.get("/health").json()["find"] == "names"
    body = {"text": world.CORPUS[1].text}
    assert "knows no concepts" in client.post("/link?find=all", json=body).json()["detail"]
    assert client.post("/link?find=verbs", json=body).status_code == 422
    assert titles(client.post("/link?find=names", json=body).json()) == ["Paris, Texas", "Texas"]
