"""Times decomposing one photo at several sizes, through the library and the command line.

python benchmarks/speed.py PHOTO
"""

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tyro
from PIL import Image

import unshade

SIZES = ((512, 384), (1024, 768), (1728, 1152), (6000, 4000))
FORMATS = ("png", "exr", "npz")


def seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def warm_seconds(path: Path, repeats: int) -> float:
    unshade.decompose(path)
    return seconds(lambda: unshade.decompose(path), repeats)


def command(arguments: list[str | Path], peaks: list[float]) -> None:
    process = subprocess.Popen(
        [sys.executable, "-m", "unshade", *arguments], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"unshade {arguments[0]} failed")
    peaks.append(usage.ru_maxrss / 2**20)  # Linux counts KiB


def main(photo: Path, /, repeats: int = 5) -> None:
    """Prints median seconds as a Markdown table, for a JPEG of the photo at each size."""
    print(f"unshade --help: {seconds(partial(command, ['--help'], []), repeats):.2f} s\n")
    print("| Photo | Library, warm |", *(f"Command, {kind} |" for kind in FORMATS), "Peak GiB |")
    print("|---" * (len(FORMATS) + 3) + "|")
    # The library runs in a child: commands would inherit this process's peak memory.
    with tempfile.TemporaryDirectory() as folder, multiprocessing.Pool(1) as child:
        for size in SIZES:
            path, peaks = Path(folder, "photo.jpg"), list[float]()
            Image.open(photo).convert("RGB").resize(size).save(path, quality=92)
            times = [child.apply(warm_seconds, (path, repeats))]
            for kind in FORMATS:
                arguments: list[str | Path] = ["decompose", path, "-o", folder, "--format", kind]
                times.append(seconds(partial(command, arguments, peaks), repeats))
            print(
                f"| {size[0]} x {size[1]} |", *(f"{t:.2f} |" for t in times), f"{max(peaks):.1f} |"
            )


if __name__ == "__main__":
    tyro.cli(main)
