"""Writes a finished picture in the colour space, and with the credits, that its photo had."""

from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import map_bands
from unshade.core.colour import quantise
from unshade.core.errors import UnshadeError
from unshade.io.photo import Photo
from unshade.io.plates import plate_matrix, plate_tags, premultiply, to_plate
from unshade.io.profiles import REC709, encode, export_profile, make_profile
from unshade.io.writer import Picture, write_picture

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".exr")


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise UnshadeError(f"{path}: a picture's name ends in one of {', '.join(PICTURE_SUFFIXES)}")


def write_photo(path: Path, photo: Photo) -> None:
    check_picture_name(path)
    suffix = path.suffix.lower()
    write_picture(path, _plate(photo) if suffix == ".exr" else _encoded(photo, suffix))


def _plate(photo: Photo) -> Picture:
    matrix = plate_matrix(photo.origin)

    def band(rows: slice) -> Array:
        colour = to_plate(photo.linear[rows], matrix)
        if photo.alpha is None:
            return colour
        return np.dstack([premultiply(colour, photo.alpha[rows], photo.origin), photo.alpha[rows]])

    tags = plate_tags(photo.origin) | {"compression": "zip:1"}
    return Picture(photo.linear.shape[:2], band, tags, windows=photo.origin.windows)


def _encoded(photo: Photo, suffix: str) -> Picture:
    tiff = suffix in (".tif", ".tiff")
    floats = tiff and photo.origin.scene_referred
    dtype = np.uint16 if tiff or (suffix == ".png" and photo.origin.deep) else np.uint8
    profile = export_profile(photo.profile, cut_to_bytes=photo.origin.deep and dtype == np.uint8)
    with_alpha = photo.alpha is not None and suffix not in (".jpg", ".jpeg")

    def band(rows: slice) -> Array:
        values = (
            photo.linear[rows]
            if floats
            else encode(photo.linear[rows] / photo.origin.white, profile)
        )
        if photo.alpha is not None:
            alpha = photo.alpha[rows, :, None]
            values = np.dstack([values, alpha]) if with_alpha else 1 - (1 - values) * alpha
        return values if floats else quantise(values, dtype)

    size = photo.linear.shape[:2]
    pixels = map_bands((*size, 3 + with_alpha), np.float32 if floats else dtype, band)
    tag = make_profile(REC709) if floats else profile
    return Picture(size, pixels.__getitem__, photo.origin.tags | {"ICCProfile": tag})
