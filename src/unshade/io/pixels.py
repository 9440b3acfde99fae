"""Hands a file to the decoder that suits its content."""

from importlib import import_module
from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.errors import needs_extra
from unshade.io.decoders.boxes import jxl_size
from unshade.io.decoders.pillow import tiff_tags
from unshade.io.decoders.stored import Stored
from unshade.io.reader import check_size, first_bytes

RAW_SUFFIXES = {
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".iiq", ".mos", ".nef", ".nrw", ".orf"),
    *(".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srw"),
}
PHOTO_SUFFIXES = RAW_SUFFIXES | {
    *(".avif", ".bmp", ".cin", ".dpx", ".exr", ".gif", ".hdr", ".heic", ".heif", ".hif", ".jfif"),
    *(".jp2", ".jpe", ".jpeg", ".jpg", ".jxl", ".mpo", ".pfm", ".pgm", ".png", ".ppm", ".psb"),
    *(".psd", ".tga", ".tif", ".tiff", ".webp"),
}
RAW_STARTS = (b"FUJIFILM", b"IIU\0", b"IIRO", b"IIRS", b"MMOR", b"II*\0\x10\0\0\0CR")
JXL_STARTS = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
DNG_VERSION, SUB_IMAGES, MAKE, SUBFILE_TYPE = 50706, 330, 271, 254  # TIFF tags


def read_pixels(path: Path) -> Array:  # [H, W, 3] as stored
    """Three channels with no colour conversion: for data, such as labels."""
    colour = decode_file(path).colour
    return np.repeat(colour, 3, axis=2) if colour.shape[2] == 1 else colour[..., :3]


def decode_file(path: Path, name: str | None = None) -> Stored:
    """`name` is what errors call the file."""
    name = name or str(path)
    start = first_bytes(path, name)
    if start.startswith(JXL_STARTS):  # OpenImageIO decodes these whole on opening them
        check_size(*jxl_size(path), name)
    kind = _decoder_for(path, start)
    try:
        decoder = import_module(f"unshade.io.decoders.{kind}")
    except ModuleNotFoundError as error:
        raise needs_extra(f"{name}: reading it", error.name, kind) from error
    return decoder.decode(path, name)


def _decoder_for(path: Path, start: bytes) -> str:
    if start[4:8] == b"ftyp":
        brands = {start[at : at + 4] for at in range(8, min(int.from_bytes(start[:4]), 64), 4)}
        for kind, known in (
            ("avif", {b"avif", b"avis"}),
            ("raw", {b"crx "}),
            ("heic", {b"heic", b"heix", b"mif1", b"msf1"}),
        ):
            if brands & known:
                return kind
    if start.startswith(b"8BPS"):
        return "psd"
    if start.startswith(RAW_STARTS):
        return "raw"
    # Most RAW files are TIFF inside, and would open as a thumbnail or a grey mosaic.
    if start.startswith((b"II", b"MM")) and path.suffix.lower() in RAW_SUFFIXES:
        return "raw"
    return "raw" if start.startswith((b"II*\0", b"MM\0*")) and _has_raw_tags(path) else "common"


def _has_raw_tags(path: Path) -> bool:
    tags = tiff_tags(path, DNG_VERSION, SUB_IMAGES, MAKE, SUBFILE_TYPE)
    thumbnail_first = tags.get(SUBFILE_TYPE) == 1 and SUB_IMAGES in tags and MAKE in tags
    return DNG_VERSION in tags or thumbnail_first
