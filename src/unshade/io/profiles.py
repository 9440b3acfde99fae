"""ICC profiles and chromaticities, converted to linear Rec.709 by littleCMS."""

import imagecodecs
import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import decode_srgb, to_unit

REC709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
_PROBE = np.random.default_rng(0).integers(256, size=(1, 256, 3), dtype=np.uint8)


def linear_profile(chromaticities: tuple[float, ...]) -> bytes:
    *primaries, white = (
        (x, y, 1.0) for x, y in zip(chromaticities[::2], chromaticities[1::2], strict=True)
    )
    return imagecodecs.cms_profile(
        "rgb", whitepoint=white, primaries=np.ravel(primaries).tolist(), gamma=1.0
    )


def apply_profile(pixels: Array, profile: bytes) -> Array:  # [H, W, 1, 3 or 4] -> [H, W, 3]
    """Colours outside Rec.709 keep their negative components. Raises ValueError if it is broken."""
    space = "cmyk" if pixels.shape[2] == 4 else "gray" if profile[16:20] == b"GRAY" else "rgb"
    if space == "gray":
        pixels = pixels[..., 0]
    elif space == "rgb":
        pixels = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
        # Most profiles are one of the many copies of sRGB, which a table decodes far faster.
        if np.allclose(_transform(_PROBE, profile, space), decode_srgb(_PROBE), atol=2e-3):
            return decode_srgb(pixels)
    return _transform(pixels, profile, space)


def _transform(pixels: Array, profile: bytes, space: str) -> Array:
    # With integers in, littleCMS would work in 16 bits and clip. Its float inks count to 100.
    values = np.ascontiguousarray(to_unit(pixels)) * (100 if space == "cmyk" else 1)
    try:
        return imagecodecs.cms_transform(
            values,
            profile,
            linear_profile(REC709),
            colorspace=space,
            outcolorspace="rgb",
            outdtype=np.float32,
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
            flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION if space == "cmyk" else 0,
        )
    except imagecodecs.CmsError as error:
        raise ValueError(str(error)) from error
