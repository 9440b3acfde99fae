"""One run: its inputs, its scratch folder and the figures that its targets ask for."""

import os
import platform
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from textwrap import fill

import timing
from timing import Cost, print_row

import unshade
from suite import inputs
from suite.plans import Plan, Size

Cell = Callable[[str, Size], Cost | None]  # from a row's name


def table(title: str, note: str, *columns: object) -> None:
    print(f"\n### {title}\n\n{fill(note, 100, break_on_hyphens=False)}\n")
    print_row(*columns, heading=True)


class Bench:
    def __init__(self, photos: Sequence[Path], folder: Path, plan: Plan) -> None:
        self.photos, self.folder, self.plan = photos, folder, plan
        self.figures: dict[str, float] = {}

    def introduce(self, plan: str) -> None:
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        note = (
            f"Unshade {unshade.__version__} and Python {platform.python_version()}, on "
            f"{len(os.sched_getaffinity(0))} cores ({(processor or [platform.machine()])[0]}), "
            f"with `--plan {plan}`. Inputs are made from {', '.join(p.name for p in self.photos)}; "
            "enlarged ones get a sensor's grain. A cell is a time and the peak memory of a process "
            f"of its own, and a dash was not run. A library call that takes over {timing.LONG:g} s "
            f"is run once; the others are medians of up to {timing.MOST_REPEATS} calls after the "
            "first. A command starts cold, writes its files and is run once, unless a table says "
            "otherwise."
        )
        print(fill(note, 100, break_on_hyphens=False))

    def once(self, name: str, write: Callable[[Path], object]) -> Path:
        """An input that is made when it is first asked for."""
        if not (path := self.folder / name).exists():
            write(path)
        return path

    def photo(self, size: Size, suffix: str = "jpg", number: int = 0) -> Path:
        source = self.photos[number % len(self.photos)]
        return self.once(
            f"{number % len(self.photos)}-{size.width}x{size.height}.{suffix}",
            lambda path: inputs.WRITERS[suffix](path, inputs.pixels(source, size)),
        )

    def texture(self) -> Path:
        return self.photo(self.plan.screen, number=1)

    def mask(self, size: Size) -> Path:
        return self.once(f"mask-{size.width}.png", lambda path: inputs.write_mask(path, size))

    def photo_folder(self, size: Size, count: int) -> Path:
        def write(folder: Path) -> None:
            folder.mkdir()
            for number in range(count):  # under a camera's names, so that it is no clip
                shutil.copy(self.photo(size, number=number), folder / f"IMG_{number:04}.jpg")

        return self.once(f"photos-{size.width}-{count}", write)

    def video(self, camera: str, size: Size, count: int) -> Path:
        return self.once(
            f"{camera}-{size.width}-{count}.mp4",
            lambda path: inputs.write_video(path, self.photos[0], camera, size, count),
        )

    def weights(self) -> Path:
        """For both `--model diffusion` and `--model marigold`."""
        from suite.random_weights import write

        return self.once("weights", lambda path: write(path, self.plan.narrow))

    def out(self) -> Path:
        """An empty folder, in place of the last one."""
        shutil.rmtree(folder := self.folder / "out", ignore_errors=True)
        folder.mkdir()
        return folder

    def grid(
        self,
        title: str,
        note: str,
        names: Iterable[str],
        library: tuple[Cell, Iterable[Size]],
        command: tuple[Cell, Iterable[Size]],
    ) -> dict[tuple[str, str, Size], Cost | None]:
        """Prints each name's cost both ways, at those sizes or in a complete run at all."""
        columns = [
            (way, cell, size)
            for way, (cell, sizes) in (("Library", library), ("Command", command))
            for size in (self.plan.sizes if self.plan.complete else sorted(set(sizes)))
        ]
        table(title, note, "", *(f"{way}, {size.megapixels}" for way, _, size in columns))
        costs = {}
        for name in names:
            row = {(name, way, size): cell(name, size) for way, cell, size in columns}
            print_row(name, *(cost or "-" for cost in row.values()))
            costs |= row
        return costs
