"""PIL images, and the files that Pillow reads better than OpenImageIO does."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import (
    ExifTags,
    Image,
    JpegImagePlugin,  # noqa: F401  or every JPEG would have `Image.init` import all the plug-ins
    TiffImagePlugin,
)

from unshade.core.errors import UnshadeError
from unshade.io.decoders.stored import Stored, credits_in, read_exif, split_alpha, upright
from unshade.io.reader import MAX_PIXELS, check_size
from unshade.io.spaces import ADOBE, LINEAR, Space

_limiting = threading.Lock()


@contextmanager
def _our_limit() -> Iterator[None]:
    """Pillow warns from 89 megapixels. Its limit is the whole program's, so it is put back."""
    with _limiting:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def open_header(path: Path, name: str, kind: str) -> Image.Image:
    """Opened by that format's plug-in, and no other."""
    if kind not in Image.OPEN:
        Image.init()
    plug_in: Callable[..., Image.Image] = Image.OPEN[kind][0]
    try:
        with _our_limit():
            return plug_in(str(path))
    except (OSError, SyntaxError, ValueError, RuntimeError, Image.DecompressionBombError) as error:
        raise UnshadeError(f"{name}: cannot be decoded ({error})") from error


def decode(path: Path, name: str, kind: str) -> Stored:
    with open_header(path, name, kind) as image:
        return from_pil(image, name)


def from_pil(image: Image.Image, name: str) -> Stored:
    check_size(image.height, image.width, name)
    try:
        with _our_limit():
            image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnshadeError(f"{name}: cut off or damaged ({error})") from error
    exif = image.getexif()
    if image.mode.startswith("I"):
        pixels = np.asarray(image).clip(0, 65535).astype(np.uint16)
    elif image.mode in ("F", "CMYK"):
        pixels = np.asarray(image)
    else:
        pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    pixels = upright(np.atleast_3d(pixels), exif.get(ExifTags.Base.Orientation))
    colour, alpha = (pixels, None) if image.mode == "CMYK" else split_alpha(pixels)
    floats = image.mode == "F"
    space = LINEAR if floats else space_of(image)
    return Stored(colour, alpha, space=space, scene_referred=floats, tags=credits_in(exif))


def space_of(image: Image.Image) -> Space:
    """From the header alone: a profile, a PNG's chunks, or the marks of a camera's Adobe RGB."""
    if profile := image.info.get("icc_profile"):
        return Space(profile)
    if "srgb" in image.info:
        return Space()
    if _marked_adobe(image):
        return ADOBE
    power = 1 / image.info["gamma"] if image.info.get("gamma") else 2.2
    white_first = image.info.get("chromaticity")
    return Space(
        curve=None if abs(power - 2.2) < 0.02 else power,  # a PNG that says 2.2 means sRGB
        primaries=(*white_first[2:], *white_first[:2])
        if white_first and all(white_first)
        else None,
    )


def tiff_tags(path: Path, *wanted: int) -> dict[int, Any]:
    """Those of the wanted tags that the first directory has."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        start = file.read(16).ljust(16, b"\0")
        tags = TiffImagePlugin.ImageFileDirectory_v2(start if start[2] == 43 else start[:8])
        file.seek(min(tags.next or 0, 2**40))
        tags.load(file)
        return {tag: tags[tag] for tag in wanted if tag in tags}


def late_png_orientation(path: Path) -> int | None:
    """ImageMagick writes EXIF after the pixels, where OpenImageIO does not look."""
    with path.open("rb") as file:
        file.seek(8)
        while len(header := file.read(8)) == 8:
            if header[4:] == b"eXIf":
                return read_exif(file.read(int.from_bytes(header[:4]))).get(
                    ExifTags.Base.Orientation
                )
            file.seek(int.from_bytes(header[:4]) + 4, 1)
    return None


def _marked_adobe(image: Image.Image) -> bool:
    exif = read_exif(image.info.get("exif"))
    try:
        return exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    except KeyError:  # no such directory
        return False
