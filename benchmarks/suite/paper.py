"""`--model diffusion` against the authors' recipe."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import timing
from timing import Cost, print_row, rounded

from suite import inputs
from suite.bench import Bench, table
from suite.photos import decompose
from suite.plans import Size
from unshade.core.arrays import Array
from unshade.io.photo import read_photo
from unshade.models import diffusion
from unshade.models.options import ModelOptions

STEPS, LAYERS = 2, 3
RUNS = LAYERS * diffusion.SAMPLES
PUBLISHED = Size(1024, 1024)


def forget_prompts(model: diffusion.DiffusionModel) -> None:
    for module in [*model.unet.modules(), *model.control.modules()]:
        if isinstance(getattr(module, "to_k", None), diffusion.Remembered):
            module.to_k, module.to_v = module.to_k.projection, module.to_v.projection


def one_run(weights: Path, photo: Array, reference: bool) -> tuple[list[float], float, Array]:
    """Seconds for the trunk, a head, a step and decoding; peak GiB; and one seed's albedo."""
    precision = "fp32" if reference else "auto"
    model = diffusion.DiffusionModel(
        ModelOptions(
            str(weights),
            steps=STEPS,
            samples=1,
            device="cpu",
            precision=precision,
            layers=("albedo",),
        )
    )
    if reference:
        forget_prompts(model)
    parts = {"trunk": (model.control.encoder, "shared"), "head": (model.control.encoder, "own")}
    parts |= {"step": (model, "_denoise"), "decoding": (model, "_picture")}
    times = {}

    def timed(name: str, work: Callable[..., object], *arguments: object) -> object:
        start = time.perf_counter()
        result = work(*arguments)
        times[name] = time.perf_counter() - start
        return result

    for name, (owner, method) in parts.items():
        setattr(owner, method, partial(timed, name, getattr(owner, method)))
    albedo = model.draw(read_photo(photo).linear)["albedo"].layer
    assert np.isfinite(albedo).all(), "NaNs would change the time"
    times["step"] /= STEPS
    return list(times.values()), timing.peak(), albedo


def run(bench: Bench) -> None:
    size, weights = bench.plan.peers, bench.weights()
    photo, totals, albedos = inputs.pixels(bench.photos[0], size), [], []
    note = (
        f"Seconds at {size}, with random weights. In the first two rows each part is timed in one "
        f"run of {STEPS} steps, and scaled up to {LAYERS} layers, {diffusion.SAMPLES} seeds and "
        f"{diffusion.STEPS} steps. The reference is our code run as the authors run theirs: "
        "float32, the encoder once for each layer and seed, and no cached prompts."
    )
    table("IntrinsicDiffusion", note, "Recipe", "Trunk", "Head", "Step", "Decoding", "A photo")
    for name, trunks, heads in (("Reference", RUNS, RUNS), ("Ours", 1, LAYERS)):
        parts, peak, albedo = timing.fresh(one_run, weights, photo, name == "Reference")
        totals.append(float(np.dot(parts, (trunks, heads, RUNS * diffusion.STEPS, RUNS))))
        albedos.append(albedo)
        print_row(f"{name}, scaled up", *map(rounded, parts), Cost(totals[-1], peak))
    bench.figures["paper"] = totals[0] / totals[1]

    fast = {"weights": weights, "preset": "fast", "resolution": size.width}
    print_row("Ours, fast, timed whole", *"----", timing.fresh(decompose, photo, "diffusion", fast))
    if bench.plan.complete:
        fast |= {"resolution": PUBLISHED.width, "layers": ["albedo"]}
        cost = timing.fresh(decompose, bench.photo(PUBLISHED), "diffusion", fast)
        print_row(f"The same for the albedo alone, at {PUBLISHED}", *"----", cost)
    print(
        f"\nThe first two albedos differ by a mean of {np.abs(np.subtract(*albedos)).mean():.4f}."
    )
