"""AVIF: the pixels at full depth from imagecodecs, and the orientation from Pillow."""

import struct
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import ExifTags

from unshade.core.errors import UnshadeError
from unshade.io.decoders.boxes import primary_properties
from unshade.io.decoders.pillow import open_header
from unshade.io.decoders.stored import Stored, credits_in, split_alpha, upright
from unshade.io.reader import check_size
from unshade.io.spaces import Space, from_cicp


def decode(path: Path, name: str) -> Stored:
    data, space, bits = path.read_bytes(), Space(), 10
    try:
        for kind, box in primary_properties(data):
            if kind == b"ispe":
                width, height = struct.unpack_from(">II", box, 4)
                check_size(height, width, name)
            elif kind == b"colr" and box[:4] == b"nclx":
                space = from_cicp(*struct.unpack_from(">HH", box, 4))
            elif kind == b"pixi":
                bits = box[5]
        with open_header(path, name, "AVIF") as header:
            exif, profile = header.getexif(), header.info.get("icc_profile")
            # imagecodecs corrupts memory when asked for the first frame of several.
            animated = getattr(header, "n_frames", 1) > 1
            pixels = np.atleast_3d(
                np.asarray(header) if animated else imagecodecs.avif_decode(data)
            )
    except (LookupError, struct.error, OSError, SyntaxError, RuntimeError) as error:
        raise UnshadeError(f"{name}: cut off or damaged ({error})") from error
    if pixels.dtype == np.uint16:  # repeating the top bits takes white to 65535
        pixels = pixels << (16 - bits) | pixels >> (2 * bits - 16)
    colour, alpha = split_alpha(upright(pixels, exif.get(ExifTags.Base.Orientation)))
    hdr = isinstance(space.curve, str)  # a profile beside PQ or HLG is a tone-mapped stand-in
    space = Space(profile) if profile and not hdr else space
    return Stored(colour, alpha, space=space, tags=credits_in(exif))
