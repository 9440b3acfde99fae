"""Each format in."""

from pathlib import Path

import timing
from timing import Cost, print_row

from suite.bench import Bench, table
from suite.inputs import WRITERS
from suite.plans import Size
from unshade.io.photo import read_photo

MADE = {*WRITERS, "jpeg", "tiff", "heif"}


def read(photo: Path) -> Cost:
    return timing.cost(lambda: read_photo(photo))


def run(bench: Bench) -> None:
    def whole(photo: Path) -> Cost:
        return timing.command("decompose", photo, "-o", bench.out(), "--format", "exr")

    def library(suffix: str, size: Size) -> Cost:
        return timing.fresh(read, bench.photo(size, suffix))

    def command(suffix: str, size: Size) -> Cost:
        return whole(bench.photo(size, suffix))

    plan = bench.plan
    note = (
        "The library's cells are for reading alone, to linear floats. The command also decomposes "
        "and writes EXR. TIFF and DPX have 16 bits, EXR has ZIP-compressed halves, and the lossy "
        "files come from their encoders' quick settings."
    )
    bench.grid("Reading", note, WRITERS, (library, plan.sizes), (command, [plan.medium]))
    if others := [photo for photo in bench.photos if photo.suffix[1:].lower() not in MADE]:
        table("Reading other formats", "The same, for files as given.", "", "Library", "Command")
        for photo in others:
            height, width, _ = read_photo(photo).linear.shape
            print_row(
                f"{photo.name}, {Size(width, height)}", timing.fresh(read, photo), whole(photo)
            )
