import copy
import math
from dataclasses import replace

import pytest
import torch
import world
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

from genel import GenelError
from genel.model import bart as bart_module
from genel.model.backbone import load_backbone
from genel.model.windows import cut_windows
from genel.search.beam import search
from genel.search.branches import DeviceTrie
from genel.search.requests import Forced, Request, Settings

UNPRUNED = Settings(beams=1000, margin=math.inf, likeness=2)


@pytest.fixture(scope="module")
def windows(vocabulary):
    documents = [*world.CORPUS[:3], world.document("[Paris|] , not [Paris|] or [Paris Hilton|]")]
    return [window for document in documents for window in cut_windows(document, vocabulary, 64)]


def run(bart, kb, windows, settings, request=None):
    requests = [request or Request() for window in windows for _ in window.queries]
    return search(bart, DeviceTrie(kb.trie, kb.hidden_nodes, bart.device), 2, windows, requests, settings)


def score_every_name(bart, kb, windows):
    """The slow twin: a full forward pass for each query and name."""
    names = [kb.name_tokens(name) for name in range(kb.trie.names)]
    return [
        dict(enumerate(bart([replace(window, queries=[query] * len(names))], names).tolist()))
        for window in windows
        for query in window.queries
    ]


@given(st.lists(st.text("ab P", min_size=1, max_size=6).filter(str.strip), min_size=1, max_size=20))
def test_an_unpruned_search_equals_scoring_every_name(bart, build, windows, titles):
    kb = build(titles)
    for found, expected in zip(run(bart, kb, windows, UNPRUNED), score_every_name(bart, kb, windows), strict=True):
        assert found.names == pytest.approx(expected, abs=1e-3)


@given(st.integers(1, 6), st.floats(0, 10), st.sets(st.integers(0, 20)), st.floats(0, 20), st.booleans())
def test_a_pruned_search_finds_something_and_its_scores_are_true(bart, kb, windows, beams, margin, forced, slack, free):
    request = Request([Forced(kb.name_tokens(name), slack) for name in forced], free)
    results = run(bart, kb, windows, Settings(beams, margin, likeness=2), request)
    for found, expected in zip(results, score_every_name(bart, kb, windows), strict=True):
        assert found.names == pytest.approx({name: expected[name] for name in found.names}, abs=1e-3)
        assert free or not found.names
        assert found.names or any(not left for _, left in found.forced) or not (free or forced)
        for name, (score, left) in zip(forced, found.forced, strict=True):
            assert score > expected[name] if left else score == pytest.approx(expected[name], abs=1e-3)


def test_a_lean_model_searches_as_it_scores(backbone, kb, vocabulary):
    bart = load_backbone(backbone, condense_after=1, without_cross_attention=[2])
    windows = cut_windows(world.document(f"{world.CORPUS[1].text} " * 2 + world.SENTENCES[0]), vocabulary, 128)
    for found, expected in zip(run(bart, kb, windows, UNPRUNED), score_every_name(bart, kb, windows), strict=True):
        assert found.names == pytest.approx(expected, abs=1e-3)


def test_hidden_entities_are_never_written(bart, kb, windows):
    view = kb.without([kb.entity("Paris"), kb.entity("Bora Bora"), kb.entity("Python (genus)")])
    for found in run(bart, view, windows, UNPRUNED):
        assert set(found.names) == {name for name in range(kb.trie.names) if view.entities_of_name(name)}


@pytest.mark.parametrize("padded", [False, True])
def test_a_window_gives_the_same_alone_and_in_a_batch(bart, kb, windows, monkeypatch, padded):
    alone = [found for window in windows for found in run(bart, kb, [window], Settings())]
    monkeypatch.setattr(bart_module, "group_sequences", lambda sizes, _: [len(sizes)] if padded else [1] * len(sizes))
    for found, expected in zip(run(bart, kb, windows, Settings()), alone, strict=True):
        assert found.names == pytest.approx(expected.names, abs=1e-3)


def test_only_repeats_with_the_same_request_share_a_search(bart, kb, windows):
    settings = replace(UNPRUNED, likeness=-1)
    first, repeat, other = run(bart, kb, windows[-1:], settings, Request())
    assert first is repeat is not other
    assert first.names == pytest.approx(run(bart, kb, windows[-1:], UNPRUNED)[0].names, abs=1e-3)
    first, repeat, _ = run(bart, kb, windows[-1:], settings)
    assert first.names != repeat.names


def test_an_overflow_is_an_error_and_not_a_score(bart, kb, windows):
    loud = copy.deepcopy(bart)
    loud.head.bias += 1e5
    with pytest.raises(GenelError, match="overflowed"):
        run(loud.half(), kb, windows, Settings())


class Waits(TorchDispatchMode):
    """Counts the operations whose result a GPU's host would have to wait for."""

    count = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name, kwargs = operation.overloadpacket.__name__, kwargs or {}
        if name == "index":
            self.count += any(index is not None and index.dtype == torch.bool for index in args[1])
        elif name == "repeat_interleave":
            self.count += kwargs.get("output_size") is None
        else:
            sized_by_data = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output} & set(operation.tags)
            self.count += bool(sized_by_data) or name in ("item", "is_nonzero")
        return operation(*args, **kwargs)


def test_the_search_waits_for_the_device_twice_a_step(bart, kb, windows, monkeypatch):
    request = Request([Forced(kb.name_tokens(name), 9) for name in range(5)])
    expected = run(bart, kb, windows, Settings(), request)
    calls = []
    for owner, name in ((torch.Tensor, "tolist"), (type(bart), "logits")):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, f=original, name=name: (calls.append(name), f(*args))[1])
    with Waits() as waits:
        assert run(bart, kb, windows, Settings(), request) == expected
    steps = calls.count("logits")
    assert steps > 3 and calls[: 2 * steps] == ["logits", "tolist"] * steps
    assert waits.count == steps + 2  # at the end: to check for overflow, and to collect the results


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-3), (torch.bfloat16, 0.05)])
def test_cuda_equals_the_cpu(bart, kb, windows, dtype, tolerance):
    on_gpu = run(copy.deepcopy(bart).to("cuda", dtype), kb, windows, UNPRUNED)
    for found, expected in zip(on_gpu, run(bart, kb, windows, UNPRUNED), strict=True):
        assert found.names == pytest.approx(expected.names, rel=tolerance)
