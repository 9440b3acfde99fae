"""Layers as 16-bit PNG or TIFF pictures, one file each, encoded to look right in any viewer."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band
from unshade.core.colour import decode_srgb, linear_to_srgb, quantise, to_unit
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.core.geometry import normalise
from unshade.io.layer_notes import NOTE_KEY, read_note, write_note
from unshade.io.pixels import decode_file
from unshade.io.writer import NOT_COLOUR, SRGB, write_image

ENDINGS = ("_albedo", "_shading", "_normal_gl", "_residual")
RESIDUAL_ZERO = 32768
LARGEST_PROFILE = 48_000  # bytes: as text, it must fit a TIFF description of 64 KiB


def picture_paths(path: Path) -> list[Path]:
    return [path.with_name(path.stem + ending + path.suffix) for ending in ENDINGS]


def shading_scale(shading: Array) -> float:
    """The shading that a picture shows as white. Windows and lamps may lie above it."""
    step = max(1, min(shading.shape[:2]) // 256)
    high, highest = np.percentile(shading[::step, ::step].max(axis=2), [97, 100])
    return float(max(high, min(highest, 1))) or 1.0


def save_pictures(layers: Decomposition, path: Path) -> None:
    height, width = layers.image.shape[:2]
    scale = shading_scale(layers.shading)

    def encoded(values: Callable[[slice], Array]) -> Array:
        pixels = np.empty((height, width, 3), np.uint16)
        for_each_band(
            height, width, lambda rows: np.copyto(pixels[rows], quantise(values(rows), np.uint16))
        )
        return pixels

    albedo = encoded(lambda rows: linear_to_srgb(layers.albedo[rows]))
    shading = encoded(lambda rows: linear_to_srgb(layers.shading[rows] / scale))
    normals = encoded(lambda rows: (layers.normals[rows] + 1) / 2)

    # From the stored layers, so that the files give the photo back despite rounding and clipping.
    def rest(rows: slice) -> Array:
        return layers.image[rows] - decode_srgb(albedo[rows]) * (decode_srgb(shading[rows]) * scale)

    extremes = [1.0]
    for_each_band(height, width, lambda rows: extremes.append(float(np.abs(rest(rows)).max())))
    step = max(extremes) / (RESIDUAL_ZERO - 1)
    residual = encoded(lambda rows: (rest(rows) / step + RESIDUAL_ZERO) / 65535)

    alpha = [] if layers.alpha is None else [quantise(layers.alpha[..., None], np.uint16)]
    profile = layers.profile if len(layers.profile or b"") <= LARGEST_PROFILE else None
    files = [
        (albedo, SRGB | {NOTE_KEY: write_note(profile)}),
        (shading, SRGB | {NOTE_KEY: write_note(shading_scale=scale)}),
        (normals, NOT_COLOUR | {NOTE_KEY: write_note()}),
        (
            residual,
            NOT_COLOUR | {NOTE_KEY: write_note(residual_zero=RESIDUAL_ZERO, residual_step=step)},
        ),
    ]
    with ThreadPoolExecutor() as pool:
        writes = [
            pool.submit(write_image, target, pixels, *alpha, tags=tags)
            for target, (pixels, tags) in zip(picture_paths(path), files, strict=True)
        ]
    for write in writes:
        write.result()


def load_pictures(path: Path) -> Decomposition:
    """From the name that was given to `save`, or that of any of its files."""
    if not picture_paths(path)[0].exists():
        stem = next(
            (path.stem.removesuffix(ending) for ending in ENDINGS if path.stem.endswith(ending)),
            path.stem,
        )
        path = path.with_name(stem + path.suffix)
    paths = picture_paths(path)
    stored = [decode_file(file) for file in paths]
    notes = [
        read_note(picture.tags.get(NOTE_KEY), file)
        for picture, file in zip(stored, paths, strict=True)
    ]
    for picture, file in zip(stored, paths, strict=True):
        if picture.colour.shape != stored[0].colour.shape:
            raise UnshadeError(f"{file}: not the size of {paths[0].name}")
    for index, key in ((1, "shading_scale"), (3, "residual_step")):
        if key not in notes[index]:
            raise UnshadeError(f"{paths[index]}: holds another layer than its name says")
    albedo, shading = (decode_srgb(picture.colour) for picture in stored[:2])
    shading *= notes[1]["shading_scale"]
    residual = (to_unit(stored[3].colour) * 65535 - notes[3]["residual_zero"]) * notes[3][
        "residual_step"
    ]
    return Decomposition(
        image=albedo * shading + residual,
        albedo=albedo,
        shading=shading,
        normals=normalise(to_unit(stored[2].colour) * 2 - 1),
        alpha=None if stored[0].alpha is None else to_unit(stored[0].alpha),
        profile=notes[0]["profile"],
    )
