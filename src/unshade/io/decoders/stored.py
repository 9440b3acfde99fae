"""A file's upright values, with what says their meaning."""

import struct
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from PIL import ExifTags, Image

from unshade.core.arrays import Array
from unshade.io.spaces import Space


@dataclass(frozen=True)
class Stored:
    colour: Array  # [H, W, 1, 3 or 4] grey, RGB or CMYK; uint8, uint16 or float
    alpha: Array | None = None  # [H, W]
    premultiplied: bool = False
    space: Space = field(default_factory=Space)
    scene_referred: bool = False
    windows: list[int] | None = None  # as in Origin
    tags: dict[str, Any] = field(default_factory=dict)  # under OpenImageIO's names


def split_alpha(pixels: Array) -> tuple[Array, Array | None]:  # [H, W, 1 to 4], not inks
    return (pixels, None) if pixels.shape[2] % 2 else (pixels[..., :-1], pixels[..., -1])


def upright(pixels: Array, orientation: int | None) -> Array:
    """Apply an EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels[:, ::-1] if orientation in (2, 3, 6, 7) else pixels


def read_exif(data: bytes | None) -> Image.Exif:
    """Empty if it is damaged, which is no reason to refuse the picture."""
    exif = Image.Exif()
    with suppress(SyntaxError, struct.error):
        exif.load(data or b"")
    return exif


def credits_in(exif: Image.Exif) -> dict[str, Any]:
    names = (ExifTags.Base.Artist, ExifTags.Base.Copyright)
    return {  # Pillow takes every byte as Latin-1
        tag.name: exif[tag].encode("latin-1", "replace").decode(errors="surrogateescape")
        for tag in names
        if isinstance(exif.get(tag), str)
    }
