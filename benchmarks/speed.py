"""Times decomposing a photo at several sizes, through the library and the command line.

python benchmarks/speed.py PHOTO
"""

import multiprocessing
import shutil
import tempfile
from functools import partial
from pathlib import Path

import tyro
from timing import command, jpeg_at, print_row, seconds

import unshade

SIZES = ((512, 384), (1024, 768), (1728, 1152), (6000, 4000), (12_240, 8160))
FORMATS = ("png", "exr", "psd", "npz")
BATCH = 40


def warm_seconds(path: Path, repeats: int) -> float:
    unshade.load_model()
    return seconds(lambda: unshade.decompose(path), repeats)


def timed_command(repeats: int, *arguments: str | Path) -> str:
    peaks: list[float] = []
    time = seconds(lambda: peaks.append(command(*arguments)), repeats)
    return f"{time:.2f} s, {max(peaks):.1f} GiB"


def main(photo: Path, /, repeats: int = 5) -> None:
    """Prints a Markdown table, for a JPEG of the photo at each size. Large ones run once."""
    print(f"unshade --help: {seconds(partial(command, '--help'), repeats):.2f} s\n")
    print_row("Photo", "Library, warm", *(f"Command, {kind}" for kind in FORMATS), heading=True)
    # Large arrays stay in a child: commands would inherit this process's peak memory.
    with tempfile.TemporaryDirectory() as folder, multiprocessing.Pool(1) as child:
        out = Path(folder, "out")
        for width, height in SIZES:
            path, runs = (
                child.apply(jpeg_at, (photo, (width, height), folder)),
                repeats if width < 3000 else 1,
            )
            cells = [f"{child.apply(warm_seconds, (path, runs)):.2f} s"]
            for kind in FORMATS:
                kind = "psb" if kind == "psd" and width > 10_000 else kind  # noqa: PLW2901
                cells.append(
                    timed_command(
                        runs, "decompose", path, "-o", out, "--format", kind, "--overwrite"
                    )
                )
                shutil.rmtree(out)
            print_row(f"{width} x {height}", *cells)

        (photos := Path(folder, "photos")).mkdir()
        for index in range(BATCH):
            shutil.copy(Path(folder, "1728.jpg"), photos / f"{index}.jpg")
        for run in ("as PNG", "again, all skipped"):
            print(
                f"\n{BATCH} photos of 2 MP, {run}:",
                timed_command(1, "decompose", photos, "-o", out),
            )


if __name__ == "__main__":
    tyro.cli(main)
