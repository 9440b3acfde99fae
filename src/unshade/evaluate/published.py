"""The benchmarks that papers report, each read from its own layout."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from unshade.core.arrays import Array
from unshade.core.colour import to_unit
from unshade.core.errors import UnshadeError
from unshade.core.resample import resize
from unshade.datasets.sample import Sample
from unshade.evaluate.protocols import PROTOCOLS
from unshade.evaluate.suite import Layers, Suite
from unshade.io.npz_layers import read_npy
from unshade.io.photo import read_photo
from unshade.io.pixels import read_pixels
from unshade.io.spaces import LINEAR
from unshade.metrics.scale_invariant import dssim, lmse, mse, reconstruction_mse
from unshade.metrics.smoothness import average_precision, confusion
from unshade.metrics.whdr import whdr

SAW_LABELS = (
    "saw_pixel_labels/saw_data-filter_size_0-ignore_border_0.05-"
    "normal_gradmag_thres_1.5-depth_gradmag_thres_2.0"
)
ARAP_LEFT_OUT = {
    "amsterdam",
    "butterfly",
    "caterpillar",
    "office",
    "redhead",
    "strawberries",
    "tiger",
}
Scored = tuple[dict[str, float], Sample]


class Iiw(Suite):
    name = "iiw"
    description = (
        "WHDR on Narihira's test split (every fifth id, sorted as text; 1,046 in the whole set), "
        "averaged over images. 10 and 20 are the threshold in percent; gamma is albedo^(1/2.2)."
    )

    def images(self) -> list[Path]:
        for data in (self.folder, self.folder / "data", self.folder / "iiw-dataset" / "data"):
            if ids := sorted(p.stem for p in data.glob("*.json") if p.stem.isdecimal()):
                return [data / f"{name}.png" for name in ids[::5]]
        return []

    def score(self, image: Path, predicted: Layers) -> Scored:
        scores: dict[str, float] = {}
        path = image.with_suffix(".json")
        try:
            judgements = json.loads(path.read_bytes())
            for space, power in (
                (("linear", 1), ("gamma", 1 / 2.2)) if "albedo" in predicted else ()
            ):
                albedo = predicted["albedo"].clip(0) ** power
                for percent in (10, 20):
                    rates = whdr(albedo, judgements, percent / 100)
                    scores |= {f"{kind}_{space}_{percent}": rate for kind, rate in rates.items()}
        except (ValueError, LookupError, TypeError) as error:
            raise UnshadeError(f"{path}: not IIW's judgements ({error!r})") from error
        return scores, Sample(read_photo(image).linear)


class Saw(Suite):
    name = "saw"
    description = (
        "AP and AP(c) of smooth shading on the test split (1,699 in the whole set), by Li and "
        "Snavely's protocol on linear shading, from counts summed over all images."
    )

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.tables: dict[str, Array] = {}

    def images(self) -> list[Path]:
        split = self.folder / "saw_splits" / "test_ids.npy"
        ids = read_npy(split).tolist() if split.exists() else []
        return [self.folder / "saw_images_512" / f"{name}.png" for name in ids]

    def score(self, image: Path, predicted: Layers) -> Scored:
        labels, photo = read_npy(self.folder / SAW_LABELS / f"{image.stem}.npy"), read_pixels(image)
        if labels.shape != photo.shape[:2]:
            raise UnshadeError(f"{image}: its labels have another size")
        scores = {}
        if "shading" in predicted:
            shading = resize(predicted["shading"].mean(axis=2), *labels.shape)
            for name, texture in (("ap", None), ("ap_c", to_unit(photo).mean(axis=2))):
                table = confusion(shading, labels, texture)
                self.tables[name] = self.tables.get(name, 0) + table
                scores[name] = average_precision(table)
        return scores, Sample(read_photo(image).linear)

    def pooled(self) -> dict[str, float]:
        return {name: average_precision(table) for name, table in self.tables.items()}


class Arap(Suite):
    name, space = "arap", LINEAR
    description = (
        "The images that IntrinsicDiffusion kept (123 in the whole set), as linear PNGs, with the "
        "labels resized to the prediction. MSE and DSSIM allow one gain per image and LMSE one per "
        "window. Shading and reconstruction leave out pixels whose truth is 0.99 or more."
    )

    def images(self) -> list[Path]:
        found = sorted(self.folder.glob("input/*.png")) if (self.folder / "mask").is_dir() else []
        return [image for image in found if image.stem.partition("_light")[0] not in ARAP_LEFT_OUT]

    def score(self, image: Path, predicted: Layers) -> Scored:
        scene = image.stem.partition("_light")[0]
        names = (
            f"input/{image.stem}",
            f"reflectance/{scene}_albedo",
            f"shading/{image.stem}_shading",
        )
        stored = [_values(self.folder / f"{name}.png") for name in names]
        stored.append((_values(self.folder / f"mask/{scene}_alpha.png") > 0.5).astype(np.float32))
        ours = {
            name: predicted[name].clip(0) for name in ("albedo", "shading") if name in predicted
        }
        size = next(iter(ours.values()), stored[0]).shape[:2]
        photo, albedo, shading, mask = (_antialiased(layer, size) for layer in stored)
        ours, mask = {name: resize(layer, *size) for name, layer in ours.items()}, mask > 0.99
        unclipped = mask & (shading.max(axis=2, keepdims=True) < 0.99)
        scores = {
            f"{name}_{measure.__name__}": measure(ours[name], truth, valid)
            for name, truth, valid in (("albedo", albedo, mask), ("shading", shading, unclipped))
            for measure in (mse, lmse, dssim)
            if name in ours
        }
        if len(ours) == 2:
            scores["reconstruction_mse"] = reconstruction_mse(
                ours["albedo"], ours["shading"], photo, mask
            )
        return scores, Sample(photo, albedo, shading)


class Mit(Suite):
    name, space = "mit-intrinsic", LINEAR
    description = (
        "Every object in the folder, from its diffuse.png. " + PROTOCOLS["mit"].description
    )

    def images(self) -> list[Path]:
        return sorted(self.folder.glob("*/diffuse.png")) or sorted(
            self.folder.glob("data/*/diffuse.png")
        )

    def score(self, image: Path, predicted: Layers) -> Scored:
        photo, albedo, shading, mask = (
            _values(image.with_stem(name)) for name in ("diffuse", "reflectance", "shading", "mask")
        )
        sample = Sample(photo, albedo, shading)
        ours = {name: resize(layer, *photo.shape[:2]) for name, layer in predicted.items()}
        return PROTOCOLS["mit"].score(ours, sample, mask > 0), sample


class Dsine(Suite):
    name = "dsine"
    description = "A test set as DSINE lays it out, such as NYUv2's, with x negated into our axes."

    def images(self) -> list[Path]:
        return sorted(self.folder.glob("*_img.png")) or sorted(self.folder.glob("test/*_img.png"))

    def score(self, image: Path, predicted: Layers) -> Scored:
        stored = _values(image.with_stem(image.stem.removesuffix("img") + "normal"))
        truth = (2 * stored - 1) * [-1, 1, 1] * stored.any(axis=2, keepdims=True)
        scores = self.score_normals(predicted["normals"], truth) if "normals" in predicted else {}
        return scores, Sample(read_photo(image).linear, normals=truth.astype(np.float32))


def _values(path: Path) -> Array:
    return to_unit(read_pixels(path))


def _antialiased(layer: Array, size: tuple[int, ...]) -> Array:
    """The triangle filter that the reference code resizes with."""
    channels = (Image.fromarray(layer[..., channel]) for channel in range(3))
    resized = (
        channel.resize((size[1], size[0]), Image.Resampling.BILINEAR) for channel in channels
    )
    return np.dstack([np.asarray(channel) for channel in resized])


PUBLISHED: tuple[type[Suite], ...] = (Saw, Iiw, Arap, Mit, Dsine)
