"""ICC profiles and chromaticities, converted to linear Rec.709 by littleCMS."""

import cv2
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
        # Nearly all profiles are sRGB, or some other curve and matrix. Tables decode those far
        # faster, so they are used wherever they match littleCMS on random colours.
        expected = _transform(_PROBE, profile, space)
        if np.allclose(decode_srgb(_PROBE), expected, atol=2e-3):
            return decode_srgb(pixels)
        if pixels.dtype.kind == "u" and np.allclose(
            _by_table(_PROBE, profile), expected, atol=2e-4
        ):
            return _by_table(pixels, profile)
    return _transform(pixels, profile, space)


def _by_table(pixels: Array, profile: bytes) -> Array:
    """Through the curve that the profile gives greys, and the matrix that it gives primaries."""
    levels = np.arange(np.iinfo(pixels.dtype).max + 1, dtype=pixels.dtype)
    curve = _transform(np.dstack([levels] * 3), profile, "rgb")[0, :, 1].copy()
    primaries = _transform(np.eye(3, dtype=np.float32)[None], profile, "rgb")[0]
    linear = cv2.LUT(pixels, curve) if pixels.dtype == np.uint8 else curve[pixels]
    return cv2.transform(linear, primaries.T, dst=linear)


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
