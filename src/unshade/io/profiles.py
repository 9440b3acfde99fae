"""ICC profiles, to and from linear Rec.709, by littleCMS."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import imagecodecs
import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import map_bands
from unshade.core.colour import (
    XYZ_TO_REC709,
    clip_keeping_hue,
    decode_srgb,
    linear_to_srgb,
    quantise,
    srgb_to_linear,
    to_unit,
)

Chromaticities = tuple[float, ...]  # x and y of red, green, blue and white
REC709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
ADOBE_RGB = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.329)
ADOBE_GAMMA = 563 / 256
_PROBE = np.random.default_rng(0).integers(256, size=(1, 256, 3), dtype=np.uint8)
_INVERSE_STEPS = 2**18


class Tables(NamedTuple):
    """A profile that is a curve per channel and a matrix. Nearly all are, and tables run fast."""

    curves: Array  # [65536, 3] stored value to linear
    matrix: Array  # [3, 3] to Rec.709


@lru_cache(maxsize=16)
def make_profile(chromaticities: Chromaticities, gamma: float | None = 1) -> bytes:
    """An RGB profile with a power curve, or with sRGB's where `gamma` is None."""
    *primaries, white = (
        (x, y, 1.0) for x, y in zip(chromaticities[::2], chromaticities[1::2], strict=True)
    )
    table = None if gamma else quantise(srgb_to_linear(np.linspace(0, 1, 1024)), np.uint16)
    try:
        profile = imagecodecs.cms_profile(
            "rgb",
            whitepoint=white,
            primaries=np.ravel(primaries).tolist(),
            gamma=gamma,
            transferfunction=table,
        )
    except imagecodecs.CmsError as error:
        raise ValueError(str(error)) from error
    # A fixed date, so that equal inputs give equal files.
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]


def primaries_matrix(profile: bytes) -> Array:  # [3, 3] from its linear RGB to Rec.709
    return _transform(np.eye(3, dtype=np.float32)[None], profile, "rgb")[0].T.copy()


def apply_profile(pixels: Array, profile: bytes) -> Array:  # [H, W, 1, 3 or 4] -> [H, W, 3]
    """Colours outside Rec.709 keep their negative components. Raises ValueError if it is broken."""
    if pixels.shape[2] == 4:
        return _transform(pixels, profile, "cmyk")
    if profile[16:20] == b"GRAY":
        return _transform(pixels[..., 0], profile, "gray")
    pixels = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
    if _is_srgb(profile):
        return decode_srgb(pixels)
    if pixels.dtype.kind == "u" and (tables := _tables(profile)):
        return _by_tables(pixels, tables)
    return _transform(pixels, profile, "rgb")


def export_profile(profile: bytes | None, cut_to_bytes: bool = False) -> bytes:
    """The profile to write a photo in, given the one that it came with."""
    if profile is None or profile[16:20] == b"GRAY":
        return make_profile(REC709, None)
    if profile[16:20] == b"RGB " and _is_srgb(profile):
        return profile
    if profile[16:20] != b"RGB " or not (tables := _tables(profile)):
        return make_profile(ADOBE_RGB, ADOBE_GAMMA)  # inks and scanners' tables have no way back
    if cut_to_bytes and tables.curves[2**15, 1] > 0.35:
        # Eight bits of a nearly linear curve would posterise the shadows.
        xyz = np.linalg.solve(XYZ_TO_REC709, tables.matrix)
        return make_profile((*(xyz[:2] / xyz.sum(axis=0)).T.ravel().tolist(), *REC709[6:]), None)
    return profile


def encode(
    linear: Array, profile: bytes | None, clip: Callable[[Array], Array] = clip_keeping_hue
) -> Array:  # [H, W, 3] -> the same, in 0..1
    """Linear Rec.709 as stored values under a result of `export_profile`."""
    if profile is None or _is_srgb(profile):
        return linear_to_srgb(clip(linear))
    inverses, matrix = _inverse_tables(profile)
    # Indexed by the fourth root, so that the steps are fine near black.
    steps = np.sqrt(np.sqrt(clip(cv2.transform(linear, matrix)))) * _INVERSE_STEPS + 0.5
    return _look_up(inverses, steps)


@lru_cache(maxsize=8)
def _is_srgb(profile: bytes) -> bool:
    return np.allclose(decode_srgb(_PROBE), _transform(_PROBE, profile, "rgb"), atol=2e-3)


@lru_cache(maxsize=8)
def _tables(profile: bytes) -> Tables | None:
    """Tables, if they match littleCMS on random colours."""
    matrix = primaries_matrix(profile)
    greys = _transform(np.dstack([np.arange(65536, dtype=np.uint16)] * 3), profile, "rgb")[0]
    tables = Tables(greys @ np.linalg.pinv(matrix).T, matrix)
    expected = _transform(_PROBE, profile, "rgb")
    return tables if np.allclose(_by_tables(_PROBE, tables), expected, atol=2e-4) else None


@lru_cache(maxsize=4)
def _inverse_tables(profile: bytes) -> Tables:
    tables = _tables(profile)
    assert tables is not None
    wanted, stored = np.linspace(0, 1, _INVERSE_STEPS + 1) ** 4, np.linspace(0, 1, 65536)
    inverses = [np.interp(wanted, np.maximum.accumulate(c), stored) for c in tables.curves.T]
    return Tables(np.stack(inverses, 1).astype(np.float32), np.linalg.inv(tables.matrix))


def _by_tables(pixels: Array, tables: Tables) -> Array:
    def band(rows: slice) -> Array:
        if pixels.dtype == np.uint8:
            linear = cv2.LUT(pixels[rows], coarse)
        else:
            linear = _look_up(tables.curves, pixels[rows])
        return cv2.transform(linear, tables.matrix)

    coarse = tables.curves[None, ::257].copy()
    return map_bands(pixels.shape, np.float32, band)


def _look_up(curves: Array, steps: Array) -> Array:  # [N, 3], [H, W, 3] -> [H, W, 3]
    indices: Array = steps.astype(np.intp) * 3 + np.arange(3)
    return curves.take(indices)


def _transform(pixels: Array, profile: bytes, space: str) -> Array:
    # With integers in, littleCMS would work in 16 bits and clip. Its float inks count to 100.
    values = np.ascontiguousarray(to_unit(pixels)) * (100 if space == "cmyk" else 1)
    try:
        return imagecodecs.cms_transform(
            values,
            profile,
            make_profile(REC709),
            colorspace=space,
            outcolorspace="rgb",
            planar=False,
            outplanar=False,
            outdtype=np.float32,
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
            flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION if space == "cmyk" else 0,
        )
    except imagecodecs.CmsError as error:
        raise ValueError(str(error)) from error
