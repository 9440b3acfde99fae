"""What the benchmarks share. Memory is read as Linux reports it."""

import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

LONG, MOST_REPEATS = 1.0, 9  # seconds, and calls
# A process starts with its parent's peak memory, so a bare interpreter stands between them.
LAUNCHER = """
import os, sys, time
start, quiet = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 2**20)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    gib: float  # at its peak

    def __str__(self) -> str:
        return f"{rounded(self.seconds)} s, {self.gib:.1f} GiB"


def rounded(value: float) -> str:
    return f"{value:,.{3 if value < 0.1 else 2 if value < 3 else 1 if value < 100 else 0}f}"


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def settled(work: Callable[[], object]) -> float:
    """Seconds for a long first call, or else the median of as many more as fit in that time."""
    first = seconds(work, 1)
    return first if first > LONG else seconds(work, min(int(LONG / first), MOST_REPEATS))


def peak(process: int | None = None) -> float:
    """GiB. Unlike `getrusage`, this leaves out the parent's."""
    status = Path(f"/proc/{process or os.getpid()}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 2**20


def cost(work: Callable[[], object]) -> Cost:
    """For use through `fresh`, which makes the peak its own."""
    return Cost(settled(work), peak())


def fresh[Result](function: Callable[..., Result], *arguments: object) -> Result:
    """Calls it in a new interpreter."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(function, *arguments).result()


def command(*arguments: object) -> Cost:
    """Runs `unshade` once, from a cold start."""
    words = [sys.executable, "-m", "unshade", *map(str, arguments)]
    run = subprocess.run(
        [sys.executable, "-Sc", LAUNCHER, *words], stdout=subprocess.PIPE, check=False
    )
    if run.returncode:
        raise RuntimeError(f"failed: {' '.join(words[2:])}")
    return Cost(*map(float, run.stdout.split()))


def print_row(*cells: object, heading: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if heading:
        print("|---" * len(cells) + "|")
