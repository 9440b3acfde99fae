"""The other models on one photo."""

from itertools import chain
from typing import Any

import timing
from timing import Cost

from suite.bench import Bench
from suite.photos import decompose
from suite.plans import Size


def run(bench: Bench) -> None:
    plan = bench.plan
    fast = {"preset": "fast"}
    narrow = {"resolution": 64} if plan.narrow else {}
    random = fast | {"weights": bench.weights(), "resolution": plan.peers.width}
    rows: dict[str, tuple[str, dict[str, Any]]] = {
        "`niid`": ("niid", narrow),
        "`diffusion-small`": ("diffusion-small", narrow | fast if plan.narrow else {}),
        "`diffusion-small`, fast": ("diffusion-small", narrow | fast),
        "`diffusion`, fast": ("diffusion", random),
        "`marigold`, fast": ("marigold", random),
    }

    def library(row: str, size: Size) -> Cost | None:
        if "weights" in rows[row][1] and not plan.complete:  # their own tables have these
            return None
        return timing.fresh(decompose, bench.photo(size), *rows[row])

    def command(row: str, size: Size) -> Cost:
        name, options = rows[row]
        flags = chain(*((f"--{key}", value) for key, value in options.items()))
        return timing.command(
            "decompose", bench.photo(size), "-o", bench.out(), "--model", name, *flags
        )

    note = (
        "From a JPEG to layers, and by the command to PNG. Fast is `--preset fast`. The last two "
        f"have random weights and `--resolution {plan.peers.width}`."
    )
    bench.grid("The other models", note, rows, (library, [plan.medium]), (command, [plan.medium]))
