"""Opens one image file with OpenImageIO, and turns each way that can fail into one line."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import OpenImageIO as oiio
from PIL import PngImagePlugin

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.io.layer_notes import NOTE_KEY

MAX_PIXELS = 200_000_000
_switching = threading.Lock()


def first_bytes(path: Path, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise UnshadeError(f"{name}: {error.strerror}") from error
    if not start:
        raise UnshadeError(f"{name}: the file is empty")
    return start


@contextmanager
def open_image(
    path: Path, name: str, options: Mapping[str, int] | None = None
) -> Iterator[oiio.ImageInput]:
    """An open file whose header is within the size limit. `name` is what errors call it."""
    start = first_bytes(path, name)
    if start.startswith(b"\x89PNG"):
        _verify_png(path, name)
    hints = oiio.ImageSpec()
    for option, value in {"oiio:UnassociatedAlpha": 1, **(options or {})}.items():
        hints[option] = value
    source = oiio.ImageInput.open(native_name(path), hints)
    if source is None and start.startswith(b"v/1\x01"):
        source = _open_with_older_exr_reader(path)
    if source is None:
        message = oiio.geterror()
        if claimed := re.search(r"claimed to be (\d+)x(\d+)", message):  # its own, higher limit
            check_size(int(claimed[2]), int(claimed[1]), name)
        cause = _first_line(message, path)
        if "format reader" in cause or "magic number" in cause:
            raise UnshadeError(f"{name}: not an image in a supported format")
        raise UnshadeError(f"{name}: cannot be decoded ({cause})")
    try:
        check_size(source.spec().height, source.spec().width, name)
        yield source
    finally:
        source.close()


def native_name(path: Path) -> str:
    """The path as OpenImageIO takes it."""
    try:
        return str(path).encode().decode()
    except UnicodeEncodeError as error:
        raise UnshadeError(f"{str(path)!r}: the name is not valid UTF-8; rename it") from error


def read_channels(
    source: oiio.ImageInput, path: Path, name: str, channels: range | None = None
) -> Array:  # [H, W, C]
    stored, channels = source.spec().format.basetype, channels or range(source.spec().nchannels)
    kind = stored if stored in (oiio.UINT8, oiio.UINT16) else oiio.FLOAT
    pixels = source.read_image(source.current_subimage(), 0, channels.start, channels.stop, kind)
    if (cause := source.geterror()) or pixels is None:
        raise UnshadeError(f"{name}: cut off or damaged ({_first_line(cause, path)})")
    return pixels


def tags_of(spec: oiio.ImageSpec) -> dict[str, Any]:
    """The header's attributes, with Unshade's note among them wherever the format keeps it."""
    tags: dict[str, Any] = {attribute.name: attribute.value for attribute in spec.extra_attribs}
    if (description := tags.get("ImageDescription", "")).startswith(f"{NOTE_KEY} {{"):
        tags[NOTE_KEY] = description.removeprefix(NOTE_KEY)
    return tags


def check_size(height: int, width: int, name: str) -> None:
    if not 0 < height * width <= MAX_PIXELS:
        raise UnshadeError(
            f"{name}: {width} x {height} is outside the limit "
            f"of 1 pixel to {MAX_PIXELS // 10**6} megapixels"
        )


def _open_with_older_exr_reader(path: Path) -> oiio.ImageInput | None:
    """Only it reads luminance-chroma files, and only a process-wide switch selects it."""
    oiio.geterror()
    with _switching:
        before = oiio.get_int_attribute("openexr:core")
        oiio.attribute("openexr:core", 0)
        try:
            return oiio.ImageInput.open(native_name(path))
        finally:
            oiio.attribute("openexr:core", before)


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
    message = message.replace(f' ("{path}")', "").replace(f'"{path}"', "it")
    return message.strip().partition("\n")[0]
