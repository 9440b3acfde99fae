"""A PNG's pixels, compressed by libdeflate: twice as fast as libpng's zlib, and smaller."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, cast

import imagecodecs
import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band

FROM_ABOVE = 2  # the filter that stores a row as its difference from the one above
LONGEST_CHUNK = 2**20


def complete_png(path: Path, size: tuple[int, ...], band: Callable[[slice], Array]) -> None:
    """Make a whole picture of a PNG that has its tags and its first row."""
    start = path.read_bytes()
    tags_end = tags_start = 33  # after the signature and IHDR
    while start[tags_end + 4 : tags_end + 8] not in (b"IDAT", b""):
        tags_end += 12 + int.from_bytes(start[tags_end : tags_end + 4])
    stream = memoryview(imagecodecs.deflate_encode(cast(bytes, _filtered(size, band)), level=1))
    with path.open("wb") as file:
        file.write(start[:8])
        _write_chunk(file, b"IHDR", start[16:20] + size[0].to_bytes(4) + start[24:29])
        file.write(start[tags_start:tags_end])
        for at in range(0, len(stream), LONGEST_CHUNK):
            _write_chunk(file, b"IDAT", stream[at : at + LONGEST_CHUNK])
        _write_chunk(file, b"IEND", b"")


def _filtered(size: tuple[int, ...], band: Callable[[slice], Array]) -> Array:
    lines = np.empty((size[0], 1 + band(slice(0, 1)).nbytes), np.uint8)
    lines[:, 0] = FROM_ABOVE

    def fill(rows: slice) -> None:
        first = max(rows.start - 1, 0)
        pixels = band(slice(first, rows.stop))
        stored = pixels.astype(pixels.dtype.newbyteorder(">"), order="C")
        octets = stored.view(np.uint8).reshape(len(pixels), -1)
        np.subtract(octets[1:], octets[:-1], out=lines[first + 1 : rows.stop, 1:])
        if rows.start == 0:
            lines[0, 1:] = octets[0]

    for_each_band(size[0], size[1], fill)
    return lines


def _write_chunk(file: BinaryIO, kind: bytes, data: bytes | memoryview) -> None:
    checksum = zlib.crc32(data, zlib.crc32(kind))
    file.writelines([len(data).to_bytes(4), kind, data, checksum.to_bytes(4)])
