"""The default model against Marigold's own pipelines, at their fastest."""

from pathlib import Path

import numpy as np
import timing
import torch
from timing import Cost, print_row

from suite import inputs
from suite.bench import Bench, table
from suite.photos import decompose
from unshade.core.arrays import Array
from unshade.models.hardware import placement
from unshade.models.marigold import PIPELINES
from unshade.models.options import ModelOptions

_, DTYPE = placement(ModelOptions(device="cpu"))


def marigold(weights: Path, photo: Array) -> tuple[Cost, int]:  # [H, W, 3] uint8
    """Also returns the number of parameters that ran."""
    pipelines = [
        kind.from_pretrained(weights / name, dtype=DTYPE) for name, (kind, _) in PIPELINES.items()
    ]
    networks = [network for pipeline in pipelines for network in (pipeline.unet, pipeline.vae)]
    for network in networks:
        network.to(memory_format=torch.channels_last)  # quicker convolutions on a CPU

    @torch.inference_mode()
    def both() -> None:
        for pipeline in pipelines:
            pipeline.set_progress_bar_config(disable=True)
            result = pipeline(
                photo, num_inference_steps=1, ensemble_size=1, processing_resolution=0
            )
            assert np.isfinite(result.prediction).all(), "NaNs would change the time"

    # The first run encodes the prompt and picks the kernels.
    time = min(timing.seconds(both, 1) for _ in range(2))
    return Cost(time, timing.peak()), sum(network.num_parameters() for network in networks)


def run(bench: Bench) -> None:
    photo = inputs.pixels(bench.photos[0], bench.plan.peers)
    theirs, parameters = timing.fresh(marigold, bench.weights(), photo)
    ours = timing.fresh(decompose, photo)
    note = (
        f"Albedo, shading and normals at {bench.plan.peers}, arrays in and out. Marigold is "
        f"diffusers' lighting and normals pipelines, timed whole with {parameters / 1e6:,.0f}M "
        f"random parameters: one step, no ensemble, no resizing, `{DTYPE}`, channels last, and the "
        "better of two runs, the second with the prompt cached. Its text encoder is a small "
        "stand-in, which lowers only its memory. It keeps its own autoencoder and is not compiled."
    )
    table("Against Marigold", note, "Model", "A photo")
    print_row("Marigold", theirs)
    print_row("`joint`", ours)
    bench.figures["marigold"] = theirs.seconds / ours.seconds
