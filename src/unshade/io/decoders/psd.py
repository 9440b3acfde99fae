"""The merged picture of a Photoshop document, by psd-tools."""

import logging
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from psd_tools import PSDImage
from psd_tools.api.utils import has_transparency
from psd_tools.compression import PSDDecompressionWarning
from psd_tools.constants import ColorMode, Compression, Resource

from unshade.core.colour import quantise
from unshade.core.errors import NoPicture, UnshadeError
from unshade.io.decoders.pillow import from_pil
from unshade.io.decoders.stored import Stored, credits_in, read_exif
from unshade.io.profiles import primaries_matrix
from unshade.io.reader import check_size
from unshade.io.spaces import LINEAR, Space

COLOURS = {ColorMode.GRAYSCALE: 1, ColorMode.RGB: 3, ColorMode.CMYK: 4}
logging.getLogger("psd_tools").addHandler(logging.NullHandler())  # or it prints its own lines


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """psd-tools has no one error for a damaged file, and fills what it cannot decode with black."""
    damage = (OSError, ValueError, AssertionError, LookupError, struct.error, EOFError)
    try:
        with warnings.catch_warnings(action="error", category=PSDDecompressionWarning):
            yield
    except (*damage, PSDDecompressionWarning) as error:
        cause = str(error).partition(";")[0]
        raise UnshadeError(f"{name}: cut off or damaged ({cause})") from error


def open_document(path: Path, name: str) -> PSDImage:
    with path.open("rb") as file:
        header = file.read(22)
    if len(header) == 22:
        check_size(int.from_bytes(header[14:18]), int.from_bytes(header[18:]), name)
    with refusing_damage(name):
        return PSDImage.open(path, max_alloc_bytes=2**36)


def decode(path: Path, name: str) -> Stored:
    document = open_document(path, name)
    if not document.has_preview():
        raise NoPicture(f"{name}: has no merged picture; save it with Maximize Compatibility")
    with refusing_damage(name):
        return _merged(document, name)


def _merged(document: PSDImage, name: str) -> Stored:
    merged = document.low_level.image_data
    if merged.compression == Compression.RLE:  # missing rows would come back black, unremarked
        rows = document.height * document.channels
        lengths = np.frombuffer(merged.data, f">u{2 * document.version}", rows)
        if lengths.nbytes + lengths.sum() > len(merged.data):
            raise EOFError("its last rows are missing")
    if document.color_mode not in COLOURS:
        picture = document.topil(apply_icc=False)
        assert picture is not None
        return from_pil(picture, name)
    planes, count = document.numpy(), COLOURS[document.color_mode]
    # Other extra channels are saved selections.
    alpha = planes[..., count] if has_transparency(document) else None
    colour = 1 - planes[..., :4] if count == 4 else planes[..., :count]
    profile, tags = document.image_resources.get_data(Resource.ICC_PROFILE), _tags(document)
    if document.depth == 32:  # always linear; the profile gives only the primaries
        if profile and count == 3:
            colour = cv2.transform(np.ascontiguousarray(colour), primaries_matrix(profile))
        return Stored(colour, alpha, space=LINEAR, scene_referred=True, tags=tags)
    colour = quantise(colour, np.uint8 if document.depth == 8 else np.uint16)
    return Stored(colour, alpha, space=Space(profile), tags=tags)


def _tags(document: PSDImage) -> dict[str, Any]:
    tags = credits_in(read_exif(document.image_resources.get_data(Resource.EXIF_DATA_1)))
    if info := document.image_resources.get_data(Resource.RESOLUTION_INFO):
        tags |= {"XResolution": info.horizontal / 65536, "ResolutionUnit": "in"}
    return tags
