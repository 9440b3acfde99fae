"""The default model on one photo."""

from pathlib import Path
from statistics import median_high
from typing import Any

import timing
from timing import Cost, print_row

import unshade
from suite.bench import Bench, table
from suite.plans import Size
from unshade.core.arrays import Array

HUGE = Size(12_240, 8160)


def decompose(
    photo: Path | Array, name: str = "joint", options: dict[str, Any] | None = None
) -> Cost:
    model = unshade.load_model(name, **options or {})
    return timing.cost(lambda: unshade.decompose(photo, model))


def run(bench: Bench) -> None:
    plan = bench.plan
    note = (
        f"From a JPEG, with the default model. The command at {plan.screen} and `--help` are "
        f"medians of {plan.repeats}."
    )
    table("Decomposing", note, "Photo", "Library, warm", "Command, to PNG")
    for size in sorted({*plan.sizes, plan.screen, *[HUGE] * plan.complete}):
        photo, runs = bench.photo(size), range(plan.repeats if size == plan.screen else 1)
        warm = timing.fresh(decompose, photo)
        cold = median_high(timing.command("decompose", photo, "-o", bench.out()) for _ in runs)
        print_row(size, warm, cold)
        if size == plan.screen:
            bench.figures |= {"warm": warm.seconds, "cold": cold.seconds}
        if size == plan.large:
            bench.figures |= {"large": warm.seconds, "large peak": warm.gib}
    usage = median_high(timing.command("--help") for _ in range(plan.repeats))
    print_row("`unshade --help`", "-", usage)
    bench.figures["help"] = usage.seconds
