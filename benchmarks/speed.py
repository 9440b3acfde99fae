"""Times every feature and the peers, and sets the figures beside the targets.

python benchmarks/speed.py PHOTO... [--only SECTION...] [--plan quick|usual|complete]

It needs Linux and the `dev` extra, and at full size 10 GiB of memory and 12 GB of temporary files.
"""

import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal, get_args

import tyro
from suite import targets
from suite.bench import Bench
from suite.plans import PLANS

# Each is a module of `suite`, imported in its turn so that only those that need torch load it.
Section = Literal[
    "photos", "marigold", "paper", "models", "reading", "writing", "edits", "studio", "drags",
    "batches", "clips", "memory", "training",
]  # fmt: skip


def main(
    photos: Annotated[tuple[Path, ...], tyro.conf.arg(metavar="PHOTO...")],
    /,
    only: tuple[Section, ...] = get_args(Section),
    plan: Literal["quick", "usual", "complete"] = "usual",
) -> None:
    """Prints Markdown tables.

    Args:
        photos: The first is brought to each size, and the second is the texture and the poster.
            Folders take all in turn. One in a format that is not made here, such as camera RAW, is
            also timed as it is.
        only: The sections to run.
        plan: quick only checks that all of this runs. usual leaves out the cells that others
            predict. complete has every cell and full-size memory checks, and takes over an hour.
    """
    if not photos or not all(photo.is_file() for photo in photos):
        raise SystemExit("name at least one photo, and only files that exist")
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(photos, Path(folder), PLANS[plan])
        bench.introduce(plan)
        for name in only:
            start = time.perf_counter()
            try:
                import_module(f"suite.{name}").run(bench)
            except Exception:  # the other sections are still worth having
                traceback.print_exc()
                failed.append(name)
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    targets.report(bench.figures, judged=plan != "quick")
    if failed:
        raise SystemExit(f"these sections failed: {', '.join(failed)}")


if __name__ == "__main__":
    tyro.cli(main)
