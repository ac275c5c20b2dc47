import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from genel.runtime import device
from genel.runtime.device import map_batches

GPU = torch.device("cuda")


@pytest.mark.parametrize(("free", "sizes"), [(80e9, [50, 10]), (2e9, [20] * 3), (0, [2] * 30)])
def test_batches_follow_a_gpus_free_memory(monkeypatch, free, sizes):
    monkeypatch.setattr(device, "_free_bytes", lambda _: int(free))
    assert list(map_batches(lambda batch: [len(batch)], range(60), lambda _: 1000, 50_000, GPU)) == sizes


def test_threads_take_turns_on_a_gpu(monkeypatch):
    monkeypatch.setattr(device, "_free_bytes", lambda _: 0)
    events = []

    def work(batch):
        events.append("start")
        time.sleep(0.01)
        events.append("end")
        return batch

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda item: list(map_batches(work, [item], int, 1, GPU)), [1, 2])) == [[1], [2]]
    assert events == ["start", "end"] * 2
