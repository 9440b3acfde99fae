"""Folders in the sample layout: `<id>_image.jpg` beside whichever labels it has."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform
from unshade.core.colour import decode_srgb, linear_to_srgb, quantise, to_unit
from unshade.core.errors import UnshadeError
from unshade.core.geometry import normalise
from unshade.core.resample import resize
from unshade.datasets import camera
from unshade.datasets.framing import random_framing
from unshade.datasets.sample import Sample, Size
from unshade.io.photo import read_photo
from unshade.io.pixels import read_pixels
from unshade.io.writer import write_image

LABELS = ("albedo", "shading", "normal")
_IMAGE_NAME = re.compile(r"([^.].*)_image\.(png|jpe?g|tiff?|webp|exr|hdr)", re.IGNORECASE)


def image_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UnshadeError(f"{folder}: no such folder")
    return sorted(path for path in folder.iterdir() if _IMAGE_NAME.fullmatch(path.name))


def sample_id(image: Path) -> str:
    return re.sub("(?i)_image$", "", image.stem)


def label_files(image: Path, folder: Path | None = None) -> dict[str, Path]:
    """The labels and mask of an image that exist beside it, or in `folder`."""
    paths = {
        name: (folder or image.parent) / f"{sample_id(image)}_{name}.png"
        for name in (*LABELS, "mask")
    }
    return {name: path for name, path in paths.items() if path.exists()}


def read_labels(files: dict[str, Path]) -> dict[str, Array]:
    """Linear labels under Sample's names for them."""
    stored = {name: read_pixels(path) for name, path in files.items()}
    labels = {}
    if "albedo" in stored:
        labels["albedo"] = decode_srgb(stored["albedo"])
    if "shading" in stored:
        compressed = np.minimum(to_unit(stored["shading"]), 1 - 2**-17)
        labels["shading"] = compressed / (1 - compressed)
    if "normal" in stored:
        labelled = stored["normal"].any(axis=2, keepdims=True)
        labels["normals"] = normalise(to_unit(stored["normal"]) * 2 - 1) * labelled
    if "mask" in stored:
        labels["mask"] = to_unit(stored["mask"][..., 0])
        if labels["mask"].max() < 0.99:
            raise UnshadeError(f"{files['mask']}: has no white pixel, so it hides every label")
    return labels


def read_sample(image: Path) -> Sample:
    photo, files = read_photo(image), label_files(image)
    labels, (height, width) = read_labels(files), photo.linear.shape[:2]
    for (name, path), label in zip(files.items(), labels.values(), strict=True):
        rows, columns = label.shape[:2]
        scaled = name == "normal" and abs(rows * width - columns * height) <= width + height
        if (rows, columns) != (height, width) and not scaled:
            raise UnshadeError(
                f"{path}: {columns} x {rows} does not fit its photo, which is {width} x {height}"
            )
    sharp = "normals" in labels and labels["normals"].shape[0] >= height
    return Sample(photo.linear, **labels, sharp_normals=sharp, focal=None)


def read_unlabelled(image: Path) -> Sample:
    return Sample(read_photo(image).linear)


def write_sample(sample: Sample, folder: Path, identifier: str) -> None:
    """The photo goes last, so that a sample is found only once it is whole."""
    files = {}
    if sample.albedo is not None:
        files["albedo"] = quantise(linear_to_srgb(sample.albedo), np.uint8)
    if sample.shading is not None:
        files["shading"] = quantise(sample.shading / (1 + sample.shading), np.uint16)
    if sample.normals is not None:
        labelled = sample.normals.any(axis=2, keepdims=True)
        files["normal"] = quantise((sample.normals + 1) / 2 * labelled, np.uint8)
    if sample.mask is not None:
        files["mask"] = quantise(sample.mask[..., None], np.uint8)
    files["image"] = quantise(linear_to_srgb(sample.image), np.uint8)
    for name, pixels in files.items():
        write_image(folder / f"{identifier}_{name}.png", pixels)


class SampleFolder:
    def __init__(
        self, images: list[Path], read: Callable[[Path], Sample], layers: tuple[str, ...]
    ) -> None:
        self.images, self.read, self.layers = images, read, layers

    def __len__(self) -> int:
        return len(self.images)

    def draw(self, index: int, size: Size, rng: np.random.Generator) -> Sample:
        sample = framed(self.read(self.images[index]), size, rng)
        # Exposure and white balance belong to the light.
        gain = np.exp(rng.normal(0, 0.08, 3)).astype(np.float32) * log_uniform(rng, 0.6, 1.7)
        image = (sample.image * gain).clip(0, 1)
        if self.layers == ("normals",):  # no grade can make these untrue
            image = camera.regrade(image, rng)
        shading = None if sample.shading is None else sample.shading * gain
        sample = replace(sample, image=image, shading=shading)
        return sample.mirrored() if rng.random() < 0.5 else sample


def framed(sample: Sample, size: Size, rng: np.random.Generator) -> Sample:
    """A random part of it, with every label at `size`."""
    height, width = sample.image.shape[:2]
    framing = random_framing((height, width), size, rng, sample.focal)
    layers: dict[str, Any] = {
        name: (framing.normals if name == "normals" else framing.colours)(
            resize(layer, height, width)[framing.window]
        )
        for name, layer in vars(sample).items()
        if isinstance(layer, np.ndarray)
    }
    if "normals" in layers:  # blended with unlabelled pixels, a normal comes out short
        whole = np.einsum("...i,...i->...", layers["normals"], layers["normals"]) > 0.7
        layers["normals"] = normalise(layers["normals"]) * whole[..., None]
    return replace(sample, **layers, focal=None)
