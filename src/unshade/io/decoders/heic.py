"""HEIC and HEIF, by pillow-heif."""

from pathlib import Path

import numpy as np
import pillow_heif

from unshade.core.errors import UnshadeError
from unshade.io.decoders.stored import Stored, credits_in, read_exif, split_alpha
from unshade.io.reader import check_size
from unshade.io.spaces import Space, from_cicp


def decode(path: Path, name: str) -> Stored:
    try:
        file = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
        check_size(file.size[1], file.size[0], name)
        pixels = np.atleast_3d(np.array(file))  # upright already
    except (ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise UnshadeError(f"{name}: cut off or damaged ({str(error).strip()})") from error
    if pixels.dtype == np.uint16:  # repeating the top bits takes white to 65535
        pixels |= pixels >> file.info["bit_depth"]
    codes, exif = file.info.get("nclx_profile"), read_exif(file.info.get("exif"))
    space = (
        from_cicp(codes["color_primaries"], codes["transfer_characteristics"]) if codes else Space()
    )
    if file.info.get("icc_profile") and not isinstance(space.curve, str):
        space = Space(file.info["icc_profile"])
    return Stored(*split_alpha(pixels), file.premultiplied_alpha, space, tags=credits_in(exif))
