"""Camera RAW, developed by LibRaw to linear light with the camera's white balance."""

from pathlib import Path

import rawpy

from unshade.core.errors import UnshadeError
from unshade.io.decoders.stored import Stored
from unshade.io.profiles import make_profile
from unshade.io.reader import check_size
from unshade.io.spaces import REC2020, Space


def decode(path: Path, name: str) -> Stored:
    try:
        with rawpy.RawPy() as raw:
            raw.open_file(str(path))
            check_size(raw.sizes.height, raw.sizes.width, name)
            pixels = raw.postprocess(  # upright already
                use_camera_wb=True,
                no_auto_bright=True,
                gamma=(1, 1),
                output_bps=16,
                output_color=rawpy.ColorSpace.Rec2020,
            )
    except rawpy.LibRawError as error:
        cause = type(error).__name__.removeprefix("LibRaw")
        raise UnshadeError(
            f"{name}: cut off, or from a camera that LibRaw lacks ({cause})"
        ) from error
    return Stored(pixels, space=Space(make_profile(REC2020)), scene_referred=True)
