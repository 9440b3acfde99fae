"""Decodes image files and PIL images to upright stored values, with what says their colour."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio
from PIL import ExifTags, Image, PngImagePlugin

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.io.layer_notes import NOTE_KEY

MAX_PIXELS = 200_000_000
# These are TIFF inside, and would open as a thumbnail or a grey mosaic.
RAW_SUFFIXES = {".dng", ".nef", ".nrw", ".cr2", ".arw", ".orf", ".pef", ".srw", ".3fr", ".iiq"}
NAMED_PRIMARIES = {
    "lin_ap0_scene": (0.7347, 0.2653, 0, 1, 0.0001, -0.077, 0.32168, 0.33767),
    "lin_ap1_scene": (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767),
    "lin_p3d65_scene": (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329),
    "lin_rec2020_scene": (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329),
}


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


@contextmanager
def open_image(path: Path, name: str) -> Iterator[oiio.ImageInput]:
    """An open file whose header is within the size limit. `name` is what errors call it."""
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise UnshadeError(f"{name}: {error.strerror}") from error
    if not start:
        raise UnshadeError(f"{name}: the file is empty")
    if path.suffix.lower() in RAW_SUFFIXES:
        raise UnshadeError(f"{name}: camera RAW is not supported; export a TIFF first")
    if start == b"\x89PNG":
        _verify_png(path, name)
    hints = oiio.ImageSpec()
    hints["oiio:UnassociatedAlpha"] = 1
    source = oiio.ImageInput.open(str(path), hints)
    if source is None:
        cause = _first_line(oiio.geterror(), path)
        if "format reader" in cause or "magic number" in cause:
            raise UnshadeError(f"{name}: not an image in a supported format")
        raise UnshadeError(f"{name}: cannot be decoded ({cause})")
    try:
        check_size(source.spec().height, source.spec().width, name)
        yield source
    finally:
        source.close()


def read_channels(source: oiio.ImageInput, path: Path, name: str) -> Array:  # [H, W, C]
    stored = source.spec().format.basetype
    pixels = source.read_image(stored if stored in (oiio.UINT8, oiio.UINT16) else oiio.FLOAT)
    if (cause := source.geterror()) or pixels is None:
        raise UnshadeError(f"{name}: cut off or damaged ({_first_line(cause, path)})")
    return pixels


def tags_of(spec: oiio.ImageSpec) -> dict[str, Any]:
    """The header's attributes, with Unshade's note among them wherever the format keeps it."""
    tags: dict[str, Any] = {attribute.name: attribute.value for attribute in spec.extra_attribs}
    if (description := tags.get("ImageDescription", "")).startswith(f"{NOTE_KEY} {{"):
        tags[NOTE_KEY] = description.removeprefix(NOTE_KEY)
    return tags


def decode_file(path: Path, name: str | None = None) -> Stored:
    name = name or str(path)
    with open_image(path, name) as source:
        spec, kind = source.spec(), source.format_name()
        pixels = read_channels(source, path, name)
    tags = tags_of(spec)
    if tags.get("jpeg:ColorSpace", tags.get("tiff:ColorSpace")) in ("CMYK", "YCbCrK"):
        with Image.open(path) as inks:  # OpenImageIO has mixed the inks without their profile
            return from_pil(inks, name)
    pixels = _upright(pixels, tags.get("Orientation", 1))
    has_alpha = spec.alpha_channel >= 0
    count = 3 if spec.nchannels - has_alpha >= 3 else 1
    profile = tags["ICCProfile"].tobytes() if "ICCProfile" in tags else None
    # A PNG that declares gamma 2.2 means sRGB.
    gamma = (
        tags.get("oiio:Gamma")
        if kind == "png" and abs(tags.get("oiio:Gamma", 0) - 2.2) > 0.02
        else None
    )
    if pixels.dtype.kind == "f" or tags.get("oiio:ColorSpace") == "lin_rec709_scene":
        gamma = 1
    return Stored(
        colour=pixels[..., :count],
        alpha=pixels[..., spec.alpha_channel] if has_alpha else None,
        premultiplied=has_alpha
        and kind in ("openexr", "tiff")
        and not tags.get("oiio:UnassociatedAlpha"),
        profile=profile,
        gamma=gamma,
        chromaticities=tags.get("chromaticities")
        or NAMED_PRIMARIES.get(tags.get("colorInteropID", "")),
        tags=tags,
    )


def from_pil(image: Image.Image, name: str) -> Stored:
    check_size(image.height, image.width, name)
    try:
        image.load()
    except (OSError, ValueError) as error:
        raise UnshadeError(f"{name}: cut off or damaged ({error})") from error
    profile, orientation = (
        image.info.get("icc_profile"),
        image.getexif().get(ExifTags.Base.Orientation, 1),
    )
    if image.mode.startswith("I"):
        pixels = np.asarray(image).clip(0, 65535).astype(np.uint16)
    elif image.mode == "F" or (image.mode == "CMYK" and profile):
        pixels = np.asarray(image)
    else:
        profile = profile if image.mode != "LAB" else None
        pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    pixels = _upright(np.atleast_3d(pixels), orientation)
    if pixels.shape[2] == 4 and image.mode != "CMYK":
        return Stored(pixels[..., :3], pixels[..., 3], profile=profile)
    return Stored(pixels, profile=profile)


def check_size(height: int, width: int, name: str) -> None:
    if not 0 < height * width <= MAX_PIXELS:
        raise UnshadeError(
            f"{name}: {width} x {height} is outside the limit "
            f"of 1 pixel to {MAX_PIXELS // 10**6} megapixels"
        )


def _upright(pixels: Array, orientation: int) -> Array:
    """Apply an EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]


def _verify_png(path: Path, name: str) -> None:
    """Catch damage first: on finding it, libpng prints its own lines to the terminal."""
    try:
        with PngImagePlugin.PngImageFile(path) as image:
            check_size(image.height, image.width, name)
            image.verify()
    except (OSError, SyntaxError, IndexError) as error:
        raise UnshadeError(f"{name}: cut off or damaged ({error})") from error
    except ValueError:
        return  # Pillow limits the size of text chunks; libpng reads such files well


def _first_line(message: str, path: Path) -> str:
    return message.replace(f' ("{path}")', "").replace(f'"{path}"', "it").strip().partition("\n")[0]
