"""Times a whole process, and watches its memory."""

import subprocess
import sys
import time
from dataclasses import dataclass

from genel.runtime.memory import PeakMemory


@dataclass(frozen=True)
class Cost:
    seconds: float
    private_gb: float  # at its peak: resident memory that no file backs

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.private_gb:.2f} GB private"


def run_genel(*arguments: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "genel", *map(str, arguments)], stdout=subprocess.DEVNULL)
    with PeakMemory(process.pid) as memory:
        if process.wait():
            raise SystemExit(f"genel {arguments[0]} failed")
    return Cost(time.perf_counter() - start, memory.bytes / 1e9)
