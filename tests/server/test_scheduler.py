from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest
import world

from genel import Document, Mention
from genel.formats import nif

LONG = world.document(" ".join(world.SENTENCES * 25))


def test_waiting_requests_share_a_batch_and_one_cannot_spoil_it(server, monkeypatch):
    scheduler, started, go, batches = server.scheduler, Event(), Event(), []
    link_chunks = scheduler.linker.link_chunks

    def held(chunks):
        chunks = list(chunks)
        batches.append([document.id for chunk in chunks for document in chunk])
        started.set()
        go.wait(30)
        if "bad" in batches[-1]:
            raise RuntimeError
        return link_chunks(chunks)

    def submit(id):
        return scheduler.submit([Document(id, "Paris", (Mention(0, 5),))]).links

    monkeypatch.setattr(scheduler.linker, "link_chunks", held)
    submit("first")
    started.wait(30)
    good, abandoned, bad = map(submit, ("good", "abandoned", "bad"))
    abandoned.cancel()
    go.set()
    assert isinstance(bad.exception(30), RuntimeError) and len(good.result(30)[0]) == 1
    assert batches == [["first"], ["good", "bad"], ["good"], ["bad"]]


@pytest.mark.parametrize(("waiting", "taken"), [(3, 2), (10, 5), (30, 8)])
def test_a_batch_grows_with_the_backlog(server, monkeypatch, waiting, taken):
    scheduler, sizes, link_batch = server.scheduler, [], server.scheduler._link_batch
    documents = [Document("0", "Paris", (Mention(0, 5),))]
    (probe := scheduler.submit(documents)).links.result(30)
    scheduler.batch_cost = 2 * probe.cost
    monkeypatch.setattr(scheduler, "_link_batch", lambda batch: (sizes.append(len(batch)), link_batch(batch)))
    with scheduler._changed:
        jobs = [scheduler.submit(documents) for _ in range(waiting)]
    assert all(job.links.result(30) for job in jobs) and sizes[0] == taken


def test_a_long_text_has_progress_and_the_links_that_it_gets_alone(server):
    job = server.scheduler.submit([LONG] * 3)
    assert job.links.result(60) == list(server.scheduler.linker.link_documents([LONG] * 3))
    assert 0 < job.progress < 1


def test_short_and_long_requests_are_answered_beside_an_endless_one(server, client, endless):
    job = server.scheduler.submit([Document("0", endless.text, raw=True)])
    endless.started.wait(30)
    for text in ("Paris", "Paris is the capital of France" + " ." * 4500):
        assert client.post("/link", json={"text": text}).status_code == 200
    assert not endless.ended.is_set()
    job.links.cancel()


@pytest.mark.parametrize("route", ["/link", "/nif"])
def test_work_is_dropped_when_its_client_leaves(client, endless, route):
    turtle = f'<urn:request#char=0,1> <{nif.NIF.isString}> "{endless.text}" .'
    body = {"content": turtle} if route == "/nif" else {"json": {"text": endless.text}}
    with pytest.raises(httpx.ReadTimeout):
        client.post(route, **body, timeout=httpx.Timeout(30, read=1))
    assert endless.ended.wait(30)
    assert client.get("/health").json()["load"] == 0


def test_a_full_queue_refuses_long_requests_and_stopping_answers_them(server, client, endless):
    server.scheduler.capacity = 100
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(client.post, "/link", json={"text": endless.text})
        endless.started.wait(30)
        refused = client.post("/link", json={"text": endless.text})
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert client.get("/health").json()["load"] == 1
        assert client.post("/link", json={"text": "Paris"}).status_code == 200
        server.should_exit = True
        assert (first.result().status_code, first.result().json()) == (503, {"detail": "the server is stopping"})
    assert endless.ended.wait(30)
