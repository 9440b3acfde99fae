"""Encodes one image file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.io.atomic import atomic_path
from unshade.io.layer_notes import NOTE_KEY
from unshade.io.reader import native_name

SRGB = {"oiio:ColorSpace": "srgb_rec709_scene"}
NOT_COLOUR = {"oiio:ColorSpace": "data"}
# Deflate's fastest level: on photographs the slower ones gain a few per cent.
COMPRESSION: dict[str, dict[str, Any]] = {
    ".png": {"png:compressionLevel": 1, "png:filter": 16, "compression": "rle"},
    ".tiff": {"compression": "zip:1"},
    ".tif": {"compression": "zip:1"},
    ".exr": {"compression": "none"},  # deflate saves float32 an eighth, at four times the time
    ".jpg": {"compression": "jpeg:92", "jpeg:subsampling": "4:4:4"},
}
ROWS_PER_WRITE = 256


def write_image(
    path: Path,
    *pixels: Array,  # each [H, W, C], side by side along C; alpha is straight, except in EXR
    tags: Mapping[str, Any] | None = None,
    channels: Sequence[str] | None = None,
) -> None:
    height, width = pixels[0].shape[:2]
    spec = oiio.ImageSpec(
        width,
        height,
        sum(part.shape[2] for part in pixels),
        oiio.TypeDesc(pixels[0].dtype.name.removesuffix("32")),
    )
    if channels:
        spec.channelnames = tuple(channels)
        spec.alpha_channel = channels.index("A") if "A" in channels else -1
    if path.suffix.lower() != ".exr":
        spec["oiio:UnassociatedAlpha"] = 1
    for name, value in {**COMPRESSION.get(path.suffix.lower(), {}), **(tags or {})}.items():
        if name == NOTE_KEY and path.suffix.lower() not in (".exr", ".png"):  # no free-form tags
            spec["ImageDescription"] = f"{NOTE_KEY} {value}"
        else:
            spec[name] = value
    with atomic_path(path) as partial:
        output = oiio.ImageOutput.create(path.suffix[1:].lower())
        assert output is not None, f"no writer for {path.suffix}"
        written = output.open(native_name(partial), spec)
        for top in range(0, height, ROWS_PER_WRITE):  # in bands, to spare a whole second copy
            band = np.concatenate([part[top : top + ROWS_PER_WRITE] for part in pixels], axis=2)
            written = written and output.write_scanlines(top, top + len(band), 0, band)
        if not (output.close() and written):
            cause = output.geterror().replace(str(partial), path.name).strip().partition("\n")[0]
            raise UnshadeError(f"{path}: cannot be written ({cause})")
