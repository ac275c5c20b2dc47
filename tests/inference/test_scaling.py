"""Threads, processes, resumption and pickling, none of which may change a result."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
import torch
import world

from genel import GenelError, Linker
from genel.inference import generator
from genel.storage.journal import Journal


@pytest.fixture(scope="module")
def linker(model, kb):
    return Linker.load(model, kb.folder, precision="float32", device="cpu")


@pytest.fixture
def job(model, kb, tmp_path):
    """The arguments of `predict` for three chunks, less the name of the output."""
    source = world.write_jsonl(tmp_path / "in.jsonl", world.CORPUS * 41)
    return "predict", source, "--kb", kb.folder, "--model", model, "--device", "cpu", "--out"


def titles(results):
    return [[link.title for link in links] for links in results]


def test_two_threads_equal_one(linker):
    documents = world.CORPUS * 41
    expected = titles(linker.link_documents(documents))
    torch.set_num_threads(2)
    try:
        assert titles(linker.link_documents(documents)) == expected
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


def test_two_processes_or_workers_write_the_same_file_as_one(genel, job, tmp_path):
    genel(*job, tmp_path / "one.jsonl")
    world.launch_two_processes("predict.py", *job[1:], tmp_path / "two.jsonl")
    genel(*job, tmp_path / "workers.jsonl", "--workers", 2)
    one, two, workers = ((tmp_path / f"{name}.jsonl").read_text().splitlines() for name in ("one", "two", "workers"))
    assert one == two == workers


@pytest.mark.parametrize(("options", "chunks"), [((), 1), (("--top-k", 1), 3)])
def test_a_killed_job_keeps_its_work_for_the_same_job_alone(genel, job, tmp_path, monkeypatch, options, chunks):
    genel(*job, tmp_path / "whole.jsonl", *options)
    append, appended = Journal.append, []

    def append_or_die(journal, chunk):
        appended.append(chunk)
        if len(appended) == 3:
            journal._file.write(b"[[[0, 5")
            raise OSError("killed")
        append(journal, chunk)

    monkeypatch.setattr(Journal, "append", append_or_die)
    assert genel(*job, tmp_path / "out.jsonl")[0] == 2
    assert not (tmp_path / "out.jsonl").exists()
    assert genel(*job, tmp_path / "out.jsonl", *options)[0] == 0
    assert len(appended) == 3 + chunks
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
    assert not list(tmp_path.glob(".*"))


def test_running_out_of_memory_halves_that_batch_alone(linker, monkeypatch):
    expected, search, sizes, room = titles(linker.link_documents(world.CORPUS)), generator.search, [], 2

    def small_gpu(model, trie, eos, windows, *rest):
        if len(windows) > room:
            raise torch.OutOfMemoryError
        sizes.append(len(windows))
        return search(model, trie, eos, windows, *rest)

    monkeypatch.setattr(generator, "search", small_gpu)
    assert titles(linker.link_documents(world.CORPUS)) == expected
    room = whole = sum(sizes)
    assert titles(linker.link_documents(world.CORPUS)) == expected
    assert sizes[-1] == whole > 2
    room = 0
    with pytest.raises(GenelError, match="out of memory"):
        list(linker.link_documents(world.CORPUS))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_linker_pickles_by_reference_and_works_in_other_processes(linker, start):
    assert len(pickle.dumps(linker)) < 10_000
    texts, spans = [d.text for d in world.CORPUS], [[(m.start, m.end) for m in d.mentions] for d in world.CORPUS]
    with ProcessPoolExecutor(2, get_context(start)) as pool:
        linked = titles(pool.map(linker.link, texts, spans, chunksize=len(texts)))
    assert linked == titles(linker.link_documents(world.CORPUS))


@pytest.mark.skipif(torch.cuda.is_available(), reason="auto would be the GPU")
def test_a_job_is_the_same_under_another_name_for_its_device(model, kb, linker):
    assert Linker.load(model, kb.folder, precision="float32", device="auto").fingerprint == linker.fingerprint
