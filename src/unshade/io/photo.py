"""Anything a user calls a photo, as upright linear Rec.709 with straight alpha."""

import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from unshade.core.arrays import Array
from unshade.core.colour import XYZ_TO_REC709, decode_srgb, to_unit
from unshade.core.errors import UnshadeError
from unshade.io.pixels import Stored, decode_file, from_pil
from unshade.io.reader import check_size

PhotoSource: TypeAlias = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | Array
)


@dataclass(frozen=True)
class Photo:
    linear: Array  # [H, W, 3] float32
    alpha: Array | None = None  # [H, W] float32
    profile: bytes | None = None  # the ICC profile that it came with
    scene_referred: bool = False  # light at any scale, not a picture whose white is 1


def read_photo(source: PhotoSource, linear: bool = False) -> Photo:
    """With `linear`, the values are taken as linear Rec.709, whatever the source says."""
    stored, name = _decode(source, linear)
    if linear:
        stored = replace(stored, gamma=1, profile=None, chromaticities=None)
    elif stored.profile and not _fits(stored.profile, stored.colour):
        stored = replace(stored, profile=None)
    alpha = None if stored.alpha is None else np.nan_to_num(to_unit(stored.alpha)).clip(0, 1)
    colour = stored.colour
    if colour.dtype.kind == "f":  # renderers leave the odd NaN
        colour = np.nan_to_num(colour.astype(np.float32), copy=False, posinf=65504, neginf=0)
    if alpha is not None and stored.premultiplied and not alpha.any() and colour.any():
        alpha = None  # compositing programs write an empty alpha for a plate that has none
    if alpha is not None and stored.premultiplied:
        colour = to_unit(colour) / np.where(alpha > 0, alpha, 1)[..., None]
    rgb = _linearise(np.ascontiguousarray(colour), stored, name)
    return Photo(
        linear=np.repeat(rgb, 3, axis=2) if rgb.shape[2] == 1 else rgb,
        alpha=alpha,
        profile=stored.profile,
        scene_referred=linear or (stored.colour.dtype.kind == "f" and stored.gamma == 1),
    )


def _decode(source: PhotoSource, linear: bool) -> tuple[Stored, str]:
    if isinstance(source, str | os.PathLike):
        return decode_file(Path(source)), os.fspath(source)
    if isinstance(source, bytes | bytearray | memoryview):
        with tempfile.TemporaryDirectory() as folder:  # OpenImageIO's binding reads only files
            path = Path(folder, "photo")
            path.write_bytes(source)
            return decode_file(path, "the photo's bytes"), "the photo's bytes"
    if isinstance(source, Image.Image):
        return from_pil(source, "the PIL image"), "the PIL image"
    if isinstance(source, np.ndarray):
        return _from_array(source, linear), "the array"
    raise TypeError(
        f"a photo is a path, bytes, a PIL image or a NumPy array, not {type(source).__name__}"
    )


def _from_array(array: Array, linear: bool) -> Stored:
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise UnshadeError(f"the array's shape {array.shape} is not [H, W] or [H, W, 1 to 4]")
    check_size(array.shape[0], array.shape[1], "the array")
    if array.dtype not in (np.uint8, np.uint16) and array.dtype.kind != "f":
        raise UnshadeError(f"the array is {array.dtype}; give uint8, uint16 or floats")
    if array.dtype.kind == "f" and not linear and (array > 1.5).any():
        raise UnshadeError(
            "the array goes above 1: scale sRGB floats to 0..1, or pass linear=True for HDR"
        )
    array = np.atleast_3d(array)
    return Stored(array) if array.shape[2] % 2 else Stored(array[..., :-1], array[..., -1])


def _fits(profile: bytes, colour: Array) -> bool:
    """Converters leave stale profiles behind, such as a grey one on colour. Viewers ignore them."""
    space = profile[16:20]
    if space == b"GRAY":
        return bool((colour == colour[..., :1]).all())
    return space == b"RGB " or colour.shape[2] == 4  # inks mean nothing without theirs


def _linearise(colour: Array, stored: Stored, name: str) -> Array:
    if stored.profile is None and stored.chromaticities is None:
        if stored.gamma is None:
            return decode_srgb(colour)
        return to_unit(colour) if stored.gamma == 1 else to_unit(colour) ** np.float32(stored.gamma)
    if stored.chromaticities and stored.chromaticities[:6] == (1, 0, 0, 1, 0, 0):
        return colour @ XYZ_TO_REC709.T.astype(np.float32)  # CIE XYZ: no white to adapt from
    from unshade.io.profiles import apply_profile, linear_profile  # slow to import

    try:
        return apply_profile(colour, stored.profile or linear_profile(stored.chromaticities or ()))
    except ValueError as error:
        raise UnshadeError(f"{name}: its colour profile cannot be used ({error})") from error
