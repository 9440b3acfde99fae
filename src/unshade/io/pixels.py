"""Decodes image files and PIL images to upright stored values, with what says their colour."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.io.reader import check_size, open_image, read_channels, tags_of

NAMED_PRIMARIES = {
    "lin_ap0_scene": (0.7347, 0.2653, 0, 1, 0.0001, -0.077, 0.32168, 0.33767),
    "lin_ap1_scene": (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767),
    "lin_p3d65_scene": (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329),
    "lin_rec2020_scene": (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329),
}
# What libjpeg says of whole files from some phones and scanners.
JPEG_QUIRKS = "extraneous bytes|Invalid SOS parameters|unknown JFIF revision|Unknown Adobe color"
TIFF_INKS = 5


@dataclass(frozen=True)
class Stored:
    colour: Array  # [H, W, 1, 3 or 4] grey, RGB or CMYK; uint8, uint16 or float
    alpha: Array | None = None  # [H, W]
    premultiplied: bool = False
    profile: bytes | None = None  # ICC
    gamma: float | None = None  # a pure power curve, 1 for linear; None for sRGB's
    chromaticities: tuple[float, ...] | None = None  # x, y of red, green, blue and white
    tags: dict[str, Any] = field(default_factory=dict)


def read_pixels(path: Path) -> Array:  # [H, W, 3] as stored
    """Three channels with no colour conversion: for data, such as labels."""
    colour = decode_file(path).colour
    return np.repeat(colour, 3, axis=2) if colour.shape[2] == 1 else colour[..., :3]


def decode_file(path: Path, name: str | None = None) -> Stored:
    name = name or str(path)
    with open_image(path, name) as source:
        spec, kind = source.spec(), source.format_name()
        tags, channels = tags_of(spec), spec.channelnames
        inks = tags.get("jpeg:ColorSpace") in ("CMYK", "YCbCrK")
        # OpenImageIO mixes inks without their profile, and fills a GIF's clear pixels.
        if inks or tags.get("tiff:PhotometricInterpretation") == TIFF_INKS or kind == "gif":
            return _decode_with_pillow(path, name)
        if kind == "openexr" and channels[:3] != ("R", "G", "B") and channels[0] != "Y":
            raise UnshadeError(f"{name}: has no plain R, G, B channels; its first is {channels[0]}")
        try:
            pixels = _upright(read_channels(source, path, name), tags.get("Orientation", 1))
        except UnshadeError as error:
            if re.search(JPEG_QUIRKS, str(error)):
                return _decode_with_pillow(path, name)
            raise
    has_alpha = spec.alpha_channel >= 0
    count = 3 if len(channels) - has_alpha >= 3 and channels[0] != "Y" else 1
    linear = pixels.dtype.kind == "f" or tags.get("oiio:ColorSpace") == "lin_rec709_scene"
    straight = kind not in ("openexr", "tiff") or tags.get("oiio:UnassociatedAlpha")
    named_primaries = NAMED_PRIMARIES.get(tags.get("colorInteropID", ""))
    return Stored(
        colour=pixels[..., :count],
        alpha=pixels[..., spec.alpha_channel] if has_alpha else None,
        premultiplied=has_alpha and not straight,
        profile=tags["ICCProfile"].tobytes() if "ICCProfile" in tags else None,
        gamma=1 if linear else _png_curve(tags.get("oiio:Gamma")) if kind == "png" else None,
        chromaticities=tags.get("chromaticities") or named_primaries,
        tags=tags,
    )


def from_pil(image: Image.Image, name: str) -> Stored:
    check_size(image.height, image.width, name)
    try:
        image.load()
    except (OSError, ValueError) as error:
        raise UnshadeError(f"{name}: cut off or damaged ({error})") from error
    profile, encoding_power = image.info.get("icc_profile"), image.info.get("gamma")
    gamma = 1 if image.mode == "F" else _png_curve(1 / encoding_power if encoding_power else None)
    if image.mode.startswith("I"):
        pixels = np.asarray(image).clip(0, 65535).astype(np.uint16)
    elif image.mode == "F" or (image.mode == "CMYK" and profile):
        pixels = np.asarray(image)
    else:
        pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    pixels = _upright(np.atleast_3d(pixels), image.getexif().get(ExifTags.Base.Orientation, 1))
    if pixels.shape[2] == 4 and image.mode != "CMYK":
        return Stored(pixels[..., :3], pixels[..., 3], profile=profile, gamma=gamma)
    return Stored(pixels, profile=profile, gamma=gamma)


def _decode_with_pillow(path: Path, name: str) -> Stored:
    try:
        with Image.open(path) as image:
            return from_pil(image, name)
    except (OSError, Image.DecompressionBombError) as error:
        raise UnshadeError(f"{name}: cannot be decoded ({error})") from error


def _png_curve(gamma: float | None) -> float | None:
    """A PNG that declares gamma 2.2 means sRGB."""
    return None if gamma is None or abs(gamma - 2.2) < 0.02 else gamma


def _upright(pixels: Array, orientation: int) -> Array:
    """Apply an EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels[:, ::-1] if orientation in (2, 3, 6, 7) else pixels
