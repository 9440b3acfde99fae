"""Layers as 16-bit PNG or TIFF pictures, one file each, encoded to look right in any viewer."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band, map_bands
from unshade.core.colour import decode_srgb, linear_to_srgb, quantise, to_unit
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.core.geometry import normalise
from unshade.io.atomic import atomic_paths
from unshade.io.layer_notes import NOTE_KEY, SaveOptions, read_note, write_note
from unshade.io.pixels import decode_file
from unshade.io.profiles import export_profile
from unshade.io.writer import NOT_COLOUR, SRGB, Picture, encode_picture

NORMAL_MAPS = {"opengl": "_normal_gl", "directx": "_normal_dx"}
ENDINGS = ("_albedo", "_shading", *NORMAL_MAPS.values(), "_residual")
GREEN_DOWN = np.array([1, -1, 1], np.float32)
RESIDUAL_ZERO = 32768
LARGEST_PROFILE = 42_000  # bytes: as text, it must fit a TIFF description of 64 KiB
PIXELS_AT_ONCE = 50_000_000  # a PNG is compressed whole, at up to 12 bytes a pixel


def picture_paths(path: Path, options: SaveOptions) -> list[Path]:
    endings = ("_albedo", "_shading", NORMAL_MAPS[options.normals], "_residual")
    return [path.with_name(path.stem + ending + path.suffix) for ending in endings]


def shading_scale(shading: Array) -> float:
    """The shading that a picture shows as white. Windows and lamps may lie above it."""
    step = max(1, min(shading.shape[:2]) // 256)
    high, highest = np.percentile(shading[::step, ::step].max(axis=2), [97, 100])
    return float(max(high, min(highest, 1))) or 1.0


def unclip_shading(shading: Array, clipped: Array, image: Array, albedo: Array) -> None:
    """Where a file held the shading at its white, the photo says how much light there was."""
    needed = image[clipped] / (albedo[clipped] + 1e-3)
    shading[clipped] = np.maximum(shading[clipped], needed)


def save_pictures(layers: Decomposition, path: Path, options: SaveOptions) -> None:
    scale, size = shading_scale(layers.shading), layers.image.shape[:2]

    def encoded(linear: Callable[[slice], Array]) -> Array:
        return map_bands(
            (*size, 3), np.uint16, lambda rows: quantise(linear_to_srgb(linear(rows)), np.uint16)
        )

    albedo = encoded(lambda rows: layers.albedo[rows])
    shading = encoded(lambda rows: layers.shading[rows] / scale)

    def normals(rows: slice) -> Array:
        axes = GREEN_DOWN if options.normals == "directx" else 1
        return quantise((layers.normals[rows] * axes + 1) / 2, np.uint16)

    # From the stored layers, so that the files give the photo back despite rounding and clipping.
    def rest(rows: slice) -> Array:
        return layers.image[rows] - decode_srgb(albedo[rows]) * (decode_srgb(shading[rows]) * scale)

    extremes = [float(layers.origin.white)]
    for_each_band(size[0], size[1], lambda rows: extremes.append(float(np.abs(rest(rows)).max())))
    # A few pixels of an HDR sun must not make every other pixel coarse.
    step = min(max(extremes), 16 * extremes[0]) / (RESIDUAL_ZERO - 1)

    def residual(rows: slice) -> Array:
        return quantise((rest(rows) / step + RESIDUAL_ZERO) / 65535, np.uint16)

    def picture(pixels: Callable[[slice], Array], colour: dict[str, Any], note: str) -> Picture:
        def band(rows: slice) -> Array:
            if layers.alpha is None:
                return pixels(rows)
            return np.dstack([pixels(rows), quantise(layers.alpha[rows], np.uint16)])

        return Picture(size, band, layers.origin.tags | colour | {NOTE_KEY: note})

    srgb = SRGB if path.suffix.lower() == ".png" else {"ICCProfile": export_profile(None)}
    profile = layers.profile if len(layers.profile or b"") <= LARGEST_PROFILE else None
    facing = f"x right, y {'down' if options.normals == 'directx' else 'up'}, z towards the viewer"
    main_note = write_note(profile, layers.origin, normal_map=options.normals)
    pictures = [
        picture(albedo.__getitem__, srgb, main_note),
        picture(shading.__getitem__, srgb, write_note(shading_scale=scale)),
        picture(normals, NOT_COLOUR, write_note(normals=facing)),
        picture(residual, NOT_COLOUR, write_note(residual_zero=RESIDUAL_ZERO, residual_step=step)),
    ]
    paths = picture_paths(path, options)
    at_once = max(1, PIXELS_AT_ONCE // (size[0] * size[1]))
    with atomic_paths(paths) as partials, ThreadPoolExecutor(at_once) as pool:
        list(pool.map(encode_picture, partials, paths, pictures))


def set_name(path: Path) -> Path:
    """The name that was given to `save`, from that name or that of any of its files."""
    if not path.exists() and picture_paths(path, SaveOptions())[0].exists():
        return path
    ending = next((ending for ending in ENDINGS if path.stem.endswith(ending)), "")
    return path.with_name(path.stem.removesuffix(ending) + path.suffix)


def load_pictures(path: Path) -> Decomposition:
    path = set_name(path)

    def read(file: Path, key: str) -> tuple[Array, Array | None, dict[str, Any]]:
        stored = decode_file(file)
        if key not in (note := read_note(stored.tags.get(NOTE_KEY), file)):
            raise UnshadeError(f"{file}: holds another layer than its name says")
        return stored.colour, stored.alpha, note

    first, alpha, note = read(picture_paths(path, SaveOptions())[0], "normal_map")
    paths = picture_paths(path, SaveOptions(note["normal_map"]))
    light, facing, rest = others = list(
        map(read, paths[1:], ("shading_scale", "normals", "residual_step"), strict=True)
    )
    for (pixels, _, _), file in zip(others, paths[1:], strict=True):
        if pixels.shape != first.shape:
            raise UnshadeError(f"{file}: not the size of {paths[0].name}")
    albedo, shading = (
        decode_srgb(first),
        decode_srgb(light[0]) * np.float32(light[2]["shading_scale"]),
    )
    image = (rest[0].astype(np.float32) - rest[2]["residual_zero"]) * rest[2]["residual_step"]
    image += albedo * shading
    unclip_shading(shading, light[0] == 65535, image, albedo)
    axes = GREEN_DOWN if note["normal_map"] == "directx" else 1
    return Decomposition(
        image,
        albedo,
        shading,
        normalise((to_unit(facing[0]) * 2 - 1) * axes),
        None if alpha is None else to_unit(alpha),
        note["profile"],
        note["origin"],
    )
