"""Anything a user calls a photo, as upright linear Rec.709 with straight alpha."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from unshade.core.arrays import Array
from unshade.core.colour import to_unit
from unshade.core.errors import UnshadeError
from unshade.core.origin import Origin
from unshade.io.decoders.pillow import from_pil
from unshade.io.decoders.stored import Stored, split_alpha
from unshade.io.pixels import decode_file
from unshade.io.plates import alpha_divisor
from unshade.io.reader import check_size
from unshade.io.spaces import LINEAR, Space, linearise, space_named

type PhotoSource = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | Array
KEPT_TAGS = ("Artist", "Copyright", "PixelAspectRatio", "smpte:TimeCode", "FramesPerSecond")
LONGEST_TAG = 300
# Cameras write their copyright sign in Latin-1, and such bytes arrive as lone surrogates.
LATIN_1 = {0xDC00 + byte: byte for byte in range(128, 256)}


@dataclass(frozen=True)
class Photo:
    linear: Array  # [H, W, 3] float32
    alpha: Array | None = None  # [H, W] float32
    profile: bytes | None = None  # the ICC profile that it came with
    origin: Origin = field(default_factory=Origin)


def chosen_space(linear: bool, colorspace: str | os.PathLike[str] | None) -> Space | None:
    """The space that a user's options put in place of a file's own."""
    if linear and colorspace is not None:
        raise UnshadeError("linear and colorspace both name the colour space; give one")
    return LINEAR if linear else None if colorspace is None else space_named(colorspace)


def read_photo(source: PhotoSource, space: Space | None = None, name: str | None = None) -> Photo:
    """`space` overrides what the source says of its colours. `name` is what errors call it."""
    name = name or describe(source)
    stored = decode(source, name)
    if isinstance(source, np.ndarray) and space is None and _is_too_bright(stored.colour):
        raise UnshadeError(
            f"{name} goes above 1: scale sRGB floats to 0..1, or pass linear=True for HDR"
        )
    return to_photo(stored, space, name)


def _is_too_bright(colour: Array) -> bool:
    return colour.dtype.kind == "f" and bool((colour > 1.5).any())


def to_photo(stored: Stored, space: Space | None, name: str) -> Photo:
    colour, alpha = stored.colour, stored.alpha
    if colour.dtype.kind == "f":  # renderers leave the odd NaN
        colour = np.nan_to_num(colour.astype(np.float32), copy=False, posinf=65504, neginf=0)
    if alpha is not None:
        alpha = np.nan_to_num(to_unit(alpha)).clip(0, 1)
        if stored.premultiplied and not alpha.any() and colour.any():
            alpha = None  # compositing programs write an empty alpha for a plate that has none
        elif stored.premultiplied:
            colour = to_unit(colour) / alpha_divisor(alpha)
    used = space or (stored.space if _fits(stored.space, colour) else Space())
    try:
        rgb, profile, to_rec709, hdr = linearise(np.ascontiguousarray(colour), used)
    except ValueError as error:
        raise UnshadeError(
            f"{name}: its colour profile cannot be used ({error}); name a colorspace"
        ) from error
    origin = Origin(
        scene_referred=hdr
        or (space == LINEAR or to_rec709 is not None if space else stored.scene_referred),
        premultiplied=alpha is not None and stored.premultiplied,
        deep=stored.colour.dtype != np.uint8,
        to_rec709=None if to_rec709 is None else to_rec709.tolist(),
        windows=stored.windows,
        tags=_kept_tags(stored.tags, as_tagged=space is None),
    )
    return Photo(np.repeat(rgb, 3, axis=2) if rgb.shape[2] == 1 else rgb, alpha, profile, origin)


def describe(source: PhotoSource) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if isinstance(source, Image.Image):
        return "the PIL image"
    return "the array" if isinstance(source, np.ndarray) else "the photo's bytes"


def decode(source: PhotoSource, name: str) -> Stored:
    if isinstance(source, str | os.PathLike):
        return decode_file(Path(source), name)
    if isinstance(source, bytes | bytearray | memoryview):
        with tempfile.TemporaryDirectory() as folder:  # OpenImageIO's binding reads only files
            path = Path(folder, "photo")
            path.write_bytes(source)
            return decode_file(path, name)
    if isinstance(source, Image.Image):
        return from_pil(source, name)
    if isinstance(source, np.ndarray):
        return _from_array(source, name)
    raise TypeError(
        f"a photo is a path, bytes, a PIL image or a NumPy array, not {type(source).__name__}"
    )


def _from_array(array: Array, name: str) -> Stored:
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise UnshadeError(f"{name}: the shape {array.shape} is not [H, W] or [H, W, 1 to 4]")
    check_size(array.shape[0], array.shape[1], name)
    if array.dtype not in (np.uint8, np.uint16) and array.dtype.kind != "f":
        raise UnshadeError(f"{name} is {array.dtype}; give uint8, uint16 or floats")
    return Stored(*split_alpha(np.atleast_3d(array)))


def _fits(space: Space, colour: Array) -> bool:
    """Converters leave stale profiles behind, such as a grey one on colour. Viewers ignore them."""
    if not space.profile:
        return True
    model = space.profile[16:20]
    if colour.shape[2] == 4:
        return model == b"CMYK"
    return model == b"RGB " or (model == b"GRAY" and bool((colour == colour[..., :1]).all()))


def _kept_tags(tags: dict[str, Any], as_tagged: bool) -> dict[str, Any]:
    """Chosen by name, so that location and serial numbers never travel."""
    names = (*KEPT_TAGS, "chromaticities") if as_tagged else KEPT_TAGS
    kept = {name: tags[name] for name in names if name in tags}
    kept |= {name: list(value) for name, value in kept.items() if isinstance(value, tuple)}
    texts = {name: value for name, value in kept.items() if isinstance(value, str)}
    kept |= {name: text[:LONGEST_TAG].translate(LATIN_1) for name, text in texts.items()}
    per_inch = {"in": 1, "inch": 1, 2: 1, "cm": 2.54, 3: 2.54}.get(tags.get("ResolutionUnit"), 0)
    if (dpi := tags.get("XResolution", 0) * per_inch) >= 1:
        down = tags.get("YResolution", 0) * per_inch or dpi
        kept |= {"XResolution": dpi, "YResolution": down, "ResolutionUnit": "in"}
        if "screenWindowWidth" not in tags:  # outside EXR, the two resolutions say it
            kept.pop("PixelAspectRatio", None)
    return kept
