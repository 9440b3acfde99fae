"""From a photo to its layers, for every model: read, shrink, predict, fix the scale, enlarge."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import luminance
from unshade.core.decomposition import Decomposition
from unshade.core.enlarge import enlarge
from unshade.core.errors import UnshadeError
from unshade.core.fitting import fit_to_photo
from unshade.core.resample import resize
from unshade.io.layer_files import holds_layers, load
from unshade.io.photo import Photo, PhotoSource, chosen_space, read_photo
from unshade.io.spaces import Space
from unshade.models.base import Model, Prediction
from unshade.models.registry import Choice, load_model

BACKDROP = 0.3  # the grey, as a share of white, that a model sees behind transparent pixels
USUAL_WHITE = (1 / 4, 8)  # a plate in this range was exposed for a white of 1, as is the custom


def decompose(
    photo: PhotoSource,
    model: str | os.PathLike[str] | Model = "joint",
    *,
    linear: bool = False,
    colorspace: str | os.PathLike[str] | None = None,
) -> Decomposition:
    """Split a photo into albedo, shading and normals at its own upright size.

    `photo` is a path, a file's bytes, a PIL image or an RGB(A) array. Arrays are sRGB: uint8,
    uint16, or floats in 0..1. With `linear`, any source is taken as linear Rec.709 at any scale;
    `colorspace` names another space to take it in, such as "ACEScg" or an ICC file.
    `model` is a name, a folder written by `unshade train`, or the result of `load_model`.
    """
    source = read_photo(photo, chosen_space(linear, colorspace))
    return decompose_photo(source, model if isinstance(model, Model) else load_model(model))


def open_layers(
    path: Path, model: Choice, space: Space | None = None, name: str | None = None
) -> Decomposition:
    """The layers in a saved layer file, or else those of the photo that the file holds."""
    if holds_layers(path):
        if space:
            raise UnshadeError(f"{path}: holds saved layers, whose colour space is settled")
        return load(path)
    return decompose_photo(read_photo(path, space, name), model.load())


class Estimate(NamedTuple):
    """A photo's layers at the model's size: float32 [h, w, 3], linear, at the photo's scale."""

    photo: Array
    albedo: Array
    shading: Array
    normals: Array
    white: float  # the value that the model saw as white
    uncertainty: Array | None


def decompose_photo(source: Photo, model: Model) -> Decomposition:
    return complete(source, estimate(source, model))


def estimate(source: Photo, model: Model, working_size: tuple[int, int] | None = None) -> Estimate:
    """Give `working_size` for a source that was shrunk already: its shape is no longer exact."""
    working_size = working_size or model.working_size(*source.linear.shape[:2])
    white = white_level(source)
    # A small photo is enlarged for the model, and the layers shrink back before anything else.
    small_photo = shrink(source, working_size, white)
    small_size = small_photo.shape[:2]

    predicted = model.predict(resize(small_photo / white, *working_size).clip(0, 1))
    if not all(np.isfinite(layer).all() for layer in predicted[:3]):
        raise UnshadeError(f"the model {model.name} gave values that are not finite")
    predicted = Prediction(*(resize(x, *small_size) for x in predicted if x is not None))
    albedo, shading = fit_to_photo(
        predicted.albedo, predicted.shading, small_photo / white, source.origin.scene_referred
    )
    return Estimate(
        small_photo, albedo, shading * white, predicted.normals, white, predicted.uncertainty
    )


def complete(source: Photo, small: Estimate) -> Decomposition:
    """An estimate's layers at the photo's own size."""
    layers = enlarge(_visible(source, small.white), *small[:5])
    origin = replace(source.origin, white=declared_white(small.white))
    size = source.linear.shape[:2]
    uncertainty = None if small.uncertainty is None else resize(small.uncertainty, *size)
    return Decomposition(source.linear, *layers, source.alpha, source.profile, origin, uncertainty)


def declared_white(level: float) -> float:
    return 1 if USUAL_WHITE[0] < level < USUAL_WHITE[1] else level


def white_level(photo: Photo) -> float:
    """The value to show a model as white. Scene light gets exposed as a camera would expose it."""
    if not photo.origin.scene_referred:
        return 1
    rows, columns = (slice(None, None, max(1, side // 256)) for side in photo.linear.shape[:2])
    brightness = luminance(photo.linear[rows, columns])
    counted = (
        (brightness > 0)
        if photo.alpha is None
        else (brightness > 0) & (photo.alpha[rows, columns] > 0)
    )
    if not counted.any():
        return 1
    middle, high = np.percentile(brightness[counted], [60, 96])
    return float(min(high, 10 * middle)) / 0.8


def _visible(photo: Photo, white: float) -> Array:
    """The photo with nothing left of its hidden colours."""
    if photo.alpha is None:
        return photo.linear
    return np.where(photo.alpha[..., None] > 0, photo.linear, np.float32(BACKDROP * white))


def shrink(photo: Photo, size: tuple[int, int], white: float = 1) -> Array:
    """A copy of at most that size, on a grey backdrop if the photo has alpha."""
    size = min(size[0], photo.linear.shape[0]), min(size[1], photo.linear.shape[1])
    if photo.alpha is None:
        return resize(photo.linear, *size)
    # A half-transparent surface is still lit as a whole one; only faint fringes fade out.
    blended = _visible(photo, white) - BACKDROP * white
    blended *= np.minimum(4 * photo.alpha, 1)[..., None]
    return resize(blended, *size) + BACKDROP * white
