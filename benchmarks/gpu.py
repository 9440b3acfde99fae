"""Times each model on a GPU, and compares the packaged ones' layers with the processor's.

python benchmarks/gpu.py PHOTO [--weights FOLDER] [--device cuda]
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import timing
import tyro
from suite import inputs, random_weights
from suite.plans import Size
from timing import print_row, rounded

import unshade
from unshade.metrics.normals import angles

SIZE = Size(512, 384)
PACKAGED = {"joint": {}, "niid": {}, "diffusion-small": {"preset": "fast"}}
LARGE = [
    ("diffusion", {}),
    ("diffusion", {"precision": "fp32"}),
    ("diffusion", {"preset": "fast"}),
    ("marigold", {"preset": "fast"}),
]


def main(photo: Path, /, weights: Path | None = None, device: str = "cuda") -> None:
    """Args:
    weights: A folder to keep the large models' random weights in, between runs.
    """
    pixels = inputs.pixels(photo, SIZE)

    def run(name: str, options: dict[str, object]) -> tuple[unshade.Decomposition, str]:
        work = partial(unshade.decompose, pixels, unshade.load_model(name, **options))
        layers = work()  # the first call picks the kernels
        return layers, f"{rounded(timing.settled(work))} s"

    print_row("Model", "Options", "A photo", "Albedo difference", "Normals", heading=True)
    for name, options in PACKAGED.items():
        ours, seconds = run(name, options | {"device": device})
        usual = unshade.decompose(pixels, unshade.load_model(name, **options, device="cpu"))
        albedo, normals = abs(ours.albedo - usual.albedo), angles(ours.normals, usual.normals)
        print_row(name, options, seconds, f"{albedo.mean():.4f}", f"{np.mean(normals):.2f}°")
    with tempfile.TemporaryDirectory() as scratch:
        weights = weights or Path(scratch, "weights")
        if not weights.exists():
            random_weights.write(weights, narrow=False)
        common = {"weights": str(weights), "resolution": SIZE.width, "device": device}
        for name, options in LARGE:
            print_row(name, options, run(name, common | options)[1], "-", "-")


if __name__ == "__main__":
    tyro.cli(main)
