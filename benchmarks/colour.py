"""What colourful shading does for `niid`, on labelled photos under coloured light.

python benchmarks/colour.py FOLDER...
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from timing import print_row, seconds

import unshade
from unshade.core.resample import resize
from unshade.datasets.folders import image_files, read_sample
from unshade.evaluate.predictions import run_model
from unshade.metrics.normals import angles
from unshade.metrics.scale_invariant import lmse, reconstruction_mse


def errors(model, path):
    """Of the model's own output, before it is fitted to the photo."""
    sample = read_sample(path)
    albedo, shading, *_ = run_model(model, path, None, raw=True).values()
    albedo, shading = (resize(layer, *sample.image.shape[:2]) for layer in (albedo, shading))
    seen, everywhere = sample.image.max(axis=2) < 0.98, np.ones_like(albedo)
    return (
        angles(*(light[seen].mean(axis=0) for light in (shading, sample.shading))),
        angles(shading[seen] + 1e-6, sample.shading[seen] + 1e-6).mean(),
        lmse(albedo, sample.albedo, everywhere),
        reconstruction_mse(albedo, shading, sample.image, everywhere),
    )


def main():
    paths = [path for name in sys.argv[1:] for path in image_files(Path(name))]
    names = "Light colour", "Each pixel's shading colour", "Albedo LMSE", "Reconstruction MSE"
    print_row(f"Shading, {len(paths)} photos", *names, heading=True)
    for name, gray in (("Grey", True), ("Colourful", False)):
        model = unshade.load_model("niid", gray_shading=gray)
        light, pixels, *squares = np.mean([errors(model, path) for path in paths], axis=0)
        print_row(name, f"{light:.1f}°", f"{pixels:.1f}°", *(f"{x:.4f}" for x in squares))
    photo = read_sample(paths[0]).image
    layers = unshade.load_model("niid", gray_shading=True).predict(photo)
    time = seconds(partial(unshade.colorful_shading, photo, *layers[:2]), 5)
    print(f"\ncolorful_shading takes {time:.2f} s at {photo.shape[1]} x {photo.shape[0]}")


if __name__ == "__main__":
    main()
