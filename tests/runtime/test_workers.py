import os
import signal
import subprocess
import sys
from itertools import count, islice
from multiprocessing import active_children
from multiprocessing.connection import wait
from types import SimpleNamespace

import psutil
import pytest
import torch

from genel import GenelError
from genel.runtime.workers import map_in_workers, suitable_workers


def test_results_come_in_order_and_the_input_is_read_only_a_little_ahead():
    numbers = count()
    results = map_in_workers(str, numbers, 2)
    assert list(islice(results, 10)) == list("0123456789")
    assert next(numbers) < 20
    workers = [child.sentinel for child in active_children()]
    results.close()
    assert workers and all(wait([worker], 60) for worker in workers)


def test_a_workers_error_or_death_reaches_the_parent():
    with pytest.raises(ValueError, match="two"):
        list(map_in_workers(int, ["1", "two"], 2))
    with pytest.raises(GenelError, match="fewer --workers"):
        list(map_in_workers(signal.raise_signal, [signal.SIGKILL], 2))


def test_workers_leave_ctrl_c_to_the_parent():
    assert list(map_in_workers(signal.raise_signal, [signal.SIGINT], 2)) == [None]


def test_workers_end_when_their_parent_is_killed():
    script = "import os, genel.runtime.workers as w\nfor _ in w.map_in_workers(str, 'abc', 2): os.kill(os.getpid(), 9)"
    # Its output stays open for as long as any worker lives.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("cores", "processes", "host", "device", "workers"),
    [(16, 1, 128, 80, 15), (64, 1, 512, 140, 16), (32, 4, 512, 80, 7), (8, 1, 10, 80, 3), (8, 1, 64, 3, 1)],
)
def test_the_scarcest_resource_sets_the_number_of_workers(monkeypatch, cores, processes, host, device, workers):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(processes))
    monkeypatch.setattr(os, "process_cpu_count", lambda: cores)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=host * 1e9))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (device * 1e9, None))
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: 0.6e9)
    assert suitable_workers(torch.device("cuda")) == workers
    assert suitable_workers(torch.device("cpu")) == 1
