"""The one function that turns layers and a recipe into a picture, for every interface."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band, map_bands
from unshade.core.colour import quantise
from unshade.core.decomposition import Decomposition
from unshade.edit import lights, steps, surfaces, tone
from unshade.edit.band import Band, Operation
from unshade.edit.images import Mask
from unshade.edit.recipe import Recipe
from unshade.edit.scene import Scene
from unshade.edit.stage import Stage
from unshade.io.photo import Photo
from unshade.io.photo_files import write_photo
from unshade.io.profiles import encode

GLIMPSE_PIXELS = 96 * 64
OPERATIONS: dict[type, Callable[[Any, Stage], Operation]] = {
    steps.Recolor: surfaces.recolour,
    steps.Retexture: surfaces.retexture,
    surfaces.LaidTexture: surfaces.retexture,
    steps.Insert: surfaces.insert,
    steps.Relight: lights.relight,
    steps.Exposure: tone.exposure,
    steps.LiftShadows: tone.lift_shadows,
    steps.ReduceHighlights: tone.reduce_highlights,
    steps.Neutralize: tone.neutralise,
    steps.Unlight: tone.unlight,
}


class Edited(Photo):
    """`linear` is float32 [H, W, 3] in linear Rec.709, and may exceed 1."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """As PNG, JPEG, WebP, TIFF or EXR, in the photo's own colour space."""
        write_photo(Path(path), self)

    def srgb(self) -> Array:  # [H, W, 3] uint8
        def band(rows: slice) -> Array:
            return quantise(encode(self.linear[rows] / self.origin.white, None), np.uint8)

        return map_bands(self.linear.shape, np.uint8, band)


def render(layers: Decomposition | Scene, recipe: Recipe, pixels: int | None = None) -> Edited:
    """Apply a recipe. With `pixels`, render a draft no larger than that."""
    scene = layers if isinstance(layers, Scene) else Scene(layers)
    check_masks(recipe, scene.layers)
    # Surfaces change first, because light falls on whatever is there.
    ordered = sorted(recipe.steps, key=lambda step: isinstance(step, steps.LightStep))
    planned: list[tuple[Operation, steps.AnyStep]] = []

    def run(source: Decomposition, rows: slice) -> Band:
        band = Band.cut(source, rows)
        for operation, step in planned:
            _apply(operation, step, band)
        return band

    def glimpse() -> Band:
        small = scene.within(GLIMPSE_PIXELS)
        return run(small, slice(0, len(small.image)))

    stage = Stage(scene, recipe.field_of_view, glimpse)
    for step in ordered:
        planned.append((OPERATIONS[type(step)](step, stage), step))

    source = scene.within(pixels) if pixels else scene.layers
    result: Array = np.empty(source.image.shape, np.float32)

    def fill(rows: slice) -> None:
        cv2.merge(list(run(source, rows).image), result[rows])

    for_each_band(result.shape[0], result.shape[1], fill)
    return Edited(result, source.alpha, source.profile, source.origin)


def check_masks(recipe: Recipe, photo: Decomposition | Array) -> None:
    picture = photo.image if isinstance(photo, Decomposition) else photo
    for index, step in enumerate(recipe.steps):
        for field, value in step:
            if isinstance(value, Mask):
                value.check_fits(picture, f"steps[{index}].{field}")


def _reach(step: steps.AnyStep, band: Band) -> Array | None:  # [h, W]
    """The step's mask, or the box round its corners. None is everywhere."""
    if not isinstance(step, steps.Insert):
        return step.mask.rows(band.rows, *band.size) if step.mask else None
    margin = 2 / min(band.size)
    low, high = np.min(step.corners, axis=0) - margin, np.max(step.corners, axis=0) + margin
    box = ((band.x > low[0]) & (band.x < high[0])) & ((band.y > low[1]) & (band.y < high[1]))
    if step.occluder and box.any():
        return box * (1 - step.occluder.rows(band.rows, *band.size))
    return box


def _apply(operation: Operation, step: steps.AnyStep, band: Band) -> None:
    if (cover := _reach(step, band)) is not None:
        if not len(inside := np.flatnonzero(cover.any(axis=0))):
            return
        band = band.narrowed(slice(inside[0], inside[-1] + 1))
        cover = cover[:, band.columns]
    change = operation(band)
    if change.cover is not None:
        cover = change.cover if cover is None else cover * change.cover
    for old, new in (
        (band.image, change.image),
        (band.albedo, change.albedo),
        (band.shading, change.shading),
    ):
        if new is not None and cover is None:
            old[...] = new
        elif new is not None:  # where the cover is zero, this adds exactly zero
            old[...] += cover * (new - old)
