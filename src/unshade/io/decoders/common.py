"""JPEG, PNG, TIFF, WebP, JPEG XL, Radiance HDR, DPX and the rest of what OpenImageIO reads."""

import re
from pathlib import Path
from typing import Any

import OpenImageIO as oiio

from unshade.core.errors import UnshadeError
from unshade.io.decoders import exr, pillow
from unshade.io.decoders.stored import Stored, upright
from unshade.io.reader import open_image, read_channels, tags_of
from unshade.io.spaces import LINEAR, LINEAR_REC709, Space, from_cicp

# What libjpeg says of whole files from some phones and scanners.
JPEG_QUIRKS = "extraneous bytes|Invalid SOS parameters|unknown JFIF revision|Unknown Adobe color"
TIFF_INKS, TIFF_LAB = 5, 8
FILM_LOG = Space(named="ADX10")


def decode(path: Path, name: str) -> Stored:
    with open_image(path, name) as source:
        spec, kind = source.spec(), source.format_name()
        if kind == "openexr":
            return exr.decode(source, path, name)
        tags = tags_of(spec)
        model = tags.get("tiff:PhotometricInterpretation")
        if model == TIFF_INKS:
            return _inks(path, name, tags)
        # OpenImageIO mixes inks and Lab without littleCMS, and fills a GIF's clear pixels.
        if tags.get("jpeg:ColorSpace") in ("CMYK", "YCbCrK") or model == TIFF_LAB or kind == "gif":
            return pillow.decode(path, name, kind.upper())
        try:
            pixels = upright(read_channels(source, path, name), tags.get("Orientation"))
        except UnshadeError as error:
            if re.search(JPEG_QUIRKS, str(error)):
                return pillow.decode(path, name, "JPEG")
            raise
    has_alpha = spec.alpha_channel >= 0
    count = 3 if spec.nchannels - has_alpha >= 3 and spec.channelnames[0] != "Y" else 1
    floats = spec.format.basetype in (oiio.HALF, oiio.FLOAT, oiio.DOUBLE)
    space = _space(path, name, kind, tags, floats)
    return Stored(
        colour=pixels[..., :count],
        alpha=pixels[..., spec.alpha_channel] if has_alpha else None,
        premultiplied=kind == "tiff" and not tags.get("oiio:UnassociatedAlpha"),
        space=space,
        scene_referred=floats and (kind != "jpegxl" or space.curve == 1),
        tags=tags,
    )


def _inks(path: Path, name: str, tags: dict[str, Any]) -> Stored:
    with open_image(path, name, {"oiio:RawColor": 1}) as source:
        pixels = upright(read_channels(source, path, name), tags.get("Orientation"))
        alpha = source.spec().alpha_channel
    return Stored(
        pixels[..., :4],
        pixels[..., alpha] if alpha >= 4 else None,
        premultiplied=not tags.get("oiio:UnassociatedAlpha"),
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
