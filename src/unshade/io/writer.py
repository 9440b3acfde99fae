"""Encodes one image file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.io.atomic import atomic_path
from unshade.io.layer_notes import NOTE_KEY
from unshade.io.png_rows import complete_png
from unshade.io.reader import native_name

SRGB = {"oiio:ColorSpace": "srgb_rec709_scene"}
NOT_COLOUR = {"oiio:ColorSpace": "data"}
COMPRESSION: dict[str, dict[str, Any]] = {
    # Deflate saves a 16-bit photograph a third, at ten times the time.
    "tiff": {"compression": "none", "tiff:write_exif": 0},
    "openexr": {"compression": "none"},  # deflate saves float32 an eighth, at four times the time
    "jpeg": {"compression": "jpeg:95", "jpeg:subsampling": "4:4:4"},
    "webp": {"compression": "webp:92"},
}
TAG_TYPES = {
    "smpte:TimeCode": "timecode",
    "FramesPerSecond": "rational",
    "chromaticities": "float[8]",
}
ROWS_PER_WRITE = 128


@dataclass(frozen=True)
class Picture:
    """Pixels are asked for in bands, which spares a whole second copy of a large image."""

    size: tuple[int, ...]  # height, width
    band: Callable[[slice], Array]  # [rows, W, C]; alpha is straight, except in EXR
    tags: Mapping[str, Any] = field(default_factory=dict)
    channels: Sequence[str] | None = None
    windows: Sequence[int] | None = None  # as in Origin


def write_image(
    path: Path,
    pixels: Array,  # [H, W, C]
    tags: Mapping[str, Any] | None = None,
    channels: Sequence[str] | None = None,
) -> None:
    write_picture(path, Picture(pixels.shape[:2], pixels.__getitem__, tags or {}, channels))


def write_picture(path: Path, picture: Picture) -> None:
    with atomic_path(path) as partial:
        encode_picture(partial, path, picture)


def encode_picture(partial: Path, path: Path, picture: Picture) -> None:
    """Write to `partial` in the format that `path` names."""
    if path.suffix.lower() == ".png":
        _encode(partial, path, replace(picture, size=(1, picture.size[1])))
        complete_png(partial, picture.size, picture.band)
    else:
        _encode(partial, path, picture)


def _encode(partial: Path, path: Path, picture: Picture) -> None:
    output = oiio.ImageOutput.create(path.suffix[1:].lower())
    assert output is not None, f"no writer for {path.suffix}"
    partial.touch()  # a folder that cannot be written to gets the system's own message
    try:
        spec = _spec(picture, output.format_name())
        written, y = output.open(native_name(partial), spec), spec.y
        for top in range(0, picture.size[0], ROWS_PER_WRITE):
            if written:
                rows = slice(top, min(top + ROWS_PER_WRITE, picture.size[0]))
                band = np.ascontiguousarray(picture.band(rows))
                written = output.write_scanlines(y + top, y + top + len(band), 0, band)
    finally:
        closed = output.close()
    cause = output.geterror().replace(str(partial), path.name).strip().partition("\n")[0]
    # Some encoders say nothing of a full disk, but then one more byte does not fit either.
    with partial.open("r+b", buffering=0) as file:
        end = file.seek(0, 2)
        file.write(b"\0")
        file.truncate(end)
    if cause or not (written and closed):
        raise UnshadeError(f"{path}: cannot be written ({cause})")


def _spec(picture: Picture, kind: str) -> oiio.ImageSpec:
    sample = picture.band(slice(0, 1))
    depth = {"float32": "float", "float16": "half"}.get(sample.dtype.name, sample.dtype.name)
    spec = oiio.ImageSpec(picture.size[1], picture.size[0], sample.shape[2], oiio.TypeDesc(depth))
    if picture.channels:
        spec.channelnames = tuple(picture.channels)
        spec.alpha_channel = spec.channelindex("A")
    if picture.windows:
        spec.x, spec.y, spec.full_x, spec.full_y, spec.full_width, spec.full_height = (
            picture.windows
        )
    if kind != "openexr":
        spec["oiio:UnassociatedAlpha"] = 1
    for name, value in {**COMPRESSION.get(kind, {}), **picture.tags}.items():
        if name == NOTE_KEY and kind not in ("openexr", "png"):  # no free-form tags
            spec["ImageDescription"] = f"{NOTE_KEY} {value}"
        elif name == "ICCProfile":
            spec.attribute(name, f"uint8[{len(value)}]", np.frombuffer(value, np.uint8))
        elif name not in TAG_TYPES:
            spec[name] = value
        elif kind == "openexr" and isinstance(value, list):
            spec.attribute(name, TAG_TYPES[name], tuple(value))
    return spec
