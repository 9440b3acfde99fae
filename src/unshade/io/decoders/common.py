"""JPEG, PNG, TIFF, WebP, JPEG XL, Radiance HDR, DPX and the rest of what OpenImageIO reads."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import OpenImageIO as oiio

from unshade.core.errors import UnshadeError
from unshade.io.decoders import exr, pillow
from unshade.io.decoders.stored import Stored, split_alpha, upright
from unshade.io.reader import open_image, read_channels, tags_of
from unshade.io.spaces import LINEAR, LINEAR_REC709, Space, from_cicp

# What libjpeg says of whole files from some phones and scanners.
JPEG_QUIRKS = "extraneous bytes|Invalid SOS parameters|unknown JFIF revision|Unknown Adobe color"
TIFF_NEGATIVE, TIFF_PALETTE, TIFF_INKS, TIFF_LAB = 0, 3, 5, 8
EXTRA_SAMPLES, PREMULTIPLIED, STRAIGHT = 338, (1,), (2,)
SHORTEST_JXL = 128  # bytes that OpenImageIO wants; a plain mask may have fewer
FILM_LOG = Space(named="ADX10")


def decode(path: Path, name: str) -> Stored:
    if path.stat().st_size < SHORTEST_JXL and imagecodecs.jpegxl_check(data := path.read_bytes()):
        with suppress(imagecodecs.JpegxlError):
            return Stored(*split_alpha(np.atleast_3d(imagecodecs.jpegxl_decode(data, 0))))
    with open_image(path, name) as source:
        spec, kind = source.spec(), source.format_name()
        if kind == "openexr":
            return exr.decode(source, path, name)
        tags = tags_of(spec)
        model = tags.get("tiff:PhotometricInterpretation")
        extra = (
            pillow.tiff_tags(path, EXTRA_SAMPLES).get(EXTRA_SAMPLES, ())[:1]
            if kind == "tiff"
            else ()
        )
        if model == TIFF_INKS and tags.get("compression") != "jpeg":
            return _inks(path, name, tags, extra)
        # OpenImageIO mixes inks and Lab without littleCMS, and loses a palette's transparency.
        inks = model == TIFF_INKS or tags.get("jpeg:ColorSpace") in ("CMYK", "YCbCrK")
        if inks or model == TIFF_LAB or (model == TIFF_PALETTE and extra) or kind == "gif":
            return pillow.decode(path, name, kind.upper())
        if kind == "png" and "Orientation" not in tags:
            tags["Orientation"] = pillow.late_png_orientation(path)
        try:
            pixels = upright(read_channels(source, path, name), tags.get("Orientation"))
        except UnshadeError as error:
            if re.search(JPEG_QUIRKS, str(error)):
                return pillow.decode(path, name, "JPEG")
            raise
    alpha = spec.nchannels - 1 if (kind, spec.nchannels) == ("jpegxl", 2) else spec.alpha_channel
    has_alpha = alpha >= 0
    if model == TIFF_NEGATIVE and pixels.dtype == np.uint16:  # only 8 bits arrive inverted
        pixels[..., 0] = ~pixels[..., 0]
    count = 3 if spec.nchannels - has_alpha >= 3 and spec.channelnames[0] != "Y" else 1
    floats = spec.format.basetype in (oiio.HALF, oiio.FLOAT, oiio.DOUBLE)
    space = _space(path, name, kind, tags, floats)
    return Stored(
        colour=pixels[..., :count],
        alpha=pixels[..., alpha] if has_alpha else None,
        premultiplied=extra == PREMULTIPLIED,
        space=space,
        scene_referred=floats and (kind != "jpegxl" or space.curve == 1),
        tags=tags,
    )


def _inks(path: Path, name: str, tags: dict[str, Any], extra: tuple[int, ...]) -> Stored:
    with open_image(path, name, {"oiio:RawColor": 1}) as source:
        pixels = upright(read_channels(source, path, name), tags.get("Orientation"))
    return Stored(
        pixels[..., :4],
        pixels[..., 4] if extra in (PREMULTIPLIED, STRAIGHT) else None,
        premultiplied=extra == PREMULTIPLIED,
        space=Space(tags["ICCProfile"].tobytes() if "ICCProfile" in tags else None),
        tags=tags,
    )


def _space(path: Path, name: str, kind: str, tags: dict[str, Any], floats: bool) -> Space:
    coded = from_cicp(*tags["CICP"][:2]) if "CICP" in tags else None
    if coded and (coded.curve in ("pq", "hlg", 1) or "ICCProfile" not in tags):
        return coded
    if "ICCProfile" in tags:
        return Space(tags["ICCProfile"].tobytes())
    if floats:
        return LINEAR
    if kind in ("png", "jpeg"):  # OpenImageIO reports neither cHRM nor a camera's Adobe RGB
        try:
            with pillow.open_header(path, name, kind.upper()) as header:
                return pillow.space_of(header)
        except UnshadeError:  # it is stricter about metadata than the decoder was
            return Space()
    if kind == "cineon" or tags.get("dpx:Transfer") in ("Printing density", "Logarithmic"):
        return FILM_LOG
    # Video tools label every DPX as linear, which ten or twelve bits cannot be.
    linear = tags.get("oiio:ColorSpace") == LINEAR_REC709
    return LINEAR if linear and tags.get("oiio:BitsPerSample", 16) > 12 else Space()
