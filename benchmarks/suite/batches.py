"""A folder of photos."""

from pathlib import Path

import timing
from timing import Cost, print_row, rounded

import unshade
from suite.bench import Bench, table


def in_a_loop(photos: Path, out: Path) -> Cost:
    def work() -> None:
        for photo in photos.iterdir():
            unshade.decompose(photo).save(out / f"{photo.stem}.png")

    return timing.cost(work)


def run(bench: Bench) -> None:
    size, count = bench.plan.medium, bench.plan.photos
    photos = bench.photo_folder(size, count)
    note = f"{count} JPEGs of {size.megapixels} to PNG layers, with the model's loading."
    table("A folder", note, "", "Whole", "Photos a second")
    loop, out = timing.fresh(in_a_loop, photos, bench.out()), bench.out()
    first, again = (timing.command("decompose", photos, "-o", out) for _ in range(2))
    for name, cost in (("Library, in a loop", loop), ("Command", first), ("Again, skipped", again)):
        print_row(name, cost, rounded(count / cost.seconds))
    bench.figures["folder"] = count / first.seconds
