"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def command(*arguments: str | Path) -> float:
    """Runs `unshade` and returns its peak memory in GiB, which is at least this process's own."""
    process = subprocess.Popen(
        [sys.executable, "-m", "unshade", *arguments], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"unshade {arguments[0]} failed")
    return usage.ru_maxrss / 2**20  # Linux counts KiB


def jpeg_at(photo: Path, size: tuple[int, int], folder: str) -> Path:
    path = Path(folder, f"{size[0]}.jpg")
    Image.open(photo).convert("RGB").resize(size).save(path, quality=92)
    return path


def print_row(*cells: object, heading: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if heading:
        print("|---" * len(cells) + "|")
