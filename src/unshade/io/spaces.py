"""The ways that a file or a user names a colour space, and their conversion to linear Rec.709."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import OpenImageIO as oiio

from unshade.core.arrays import Array
from unshade.core.colour import (
    XYZ_TO_REC709,
    clip_keeping_hue,
    decode_srgb,
    linear_to_srgb,
    to_unit,
)
from unshade.core.errors import UnshadeError
from unshade.io.profiles import (
    ADOBE_GAMMA,
    ADOBE_RGB,
    REC709,
    Chromaticities,
    apply_profile,
    make_profile,
    primaries_matrix,
)

OCIO_CONFIG = "ocio://studio-config-latest"  # built into OpenColorIO, whatever $OCIO says
LINEAR_REC709 = "lin_rec709_scene"
INTEROP_IDS = (
    LINEAR_REC709,
    "lin_ap1_scene",
    "lin_ap0_scene",
    "lin_p3d65_scene",
    "lin_rec2020_scene",
    "lin_adobergb_scene",
    "lin_ciexyzd65_scene",
)
D65 = REC709[6:]
P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, *D65)
REC2020 = (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, *D65)
PROPHOTO = (0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001, 0.3457, 0.3585)
HDR_WHITE = 2.03  # paper white is 203 nits (BT.2408), and OpenColorIO counts in hundreds


@dataclass(frozen=True)
class Space:
    """`profile` decides, or else `named`, or else the other two. The default is sRGB."""

    profile: bytes | None = None  # ICC
    named: str | None = None  # by OpenColorIO
    curve: float | str | None = None  # a power, 1 for linear; "pq" or "hlg"; None for sRGB's
    primaries: Chromaticities | None = None  # None for Rec.709's


class Linearised(NamedTuple):
    rgb: Array  # [H, W, 1 or 3] linear Rec.709
    profile: bytes | None = None  # to write it back in
    to_rec709: Array | None = None  # [3, 3] if it was linear, in other primaries
    hdr: bool = False  # its curve reaches above white


LINEAR = Space(curve=1)
ADOBE = Space(curve=ADOBE_GAMMA, primaries=ADOBE_RGB)
COMMON_NAMES = {
    "srgb": Space(),
    "linear": LINEAR,
    "display-p3": Space(primaries=P3),
    "adobe-rgb": ADOBE,
    "prophoto": Space(curve=1.8, primaries=PROPHOTO),
    "pq": Space(curve="pq", primaries=REC2020),
    "hlg": Space(curve="hlg", primaries=REC2020),
}


def space_named(name: str | os.PathLike[str]) -> Space:
    """What a user asks for: a common name, one of OpenColorIO's, or an ICC file."""
    name = os.fspath(name)
    for common, space in COMMON_NAMES.items():
        if "".join(filter(str.isalnum, name.lower())) == common.replace("-", ""):
            return space
    if Path(name).suffix.lower() in (".icc", ".icm"):
        return Space(profile=Path(name).read_bytes())
    if not is_known(name):
        raise UnshadeError(
            f"no colour space {name!r}; give {', '.join(COMMON_NAMES)}, an ICC file, "
            "or a name from the ACES studio config, such as ACEScg"
        )
    return Space(named=name)


def is_known(name: str) -> bool:
    return _config().getColorSpaceIndex(name) >= 0


def from_cicp(primaries: int, transfer: int) -> Space:
    """From H.273's codes. Stills tagged with a video curve are shown as sRGB, as in browsers."""
    curves: dict[int, float | str] = {4: 2.2, 5: 2.8, 8: 1, 16: "pq", 17: 2.6, 18: "hlg"}
    gamuts = {
        5: (0.64, 0.33, 0.29, 0.6, 0.15, 0.06, *D65),
        6: (0.63, 0.34, 0.31, 0.595, 0.155, 0.07, *D65),
        9: REC2020,
        11: (*P3[:6], 0.314, 0.351),
        12: P3,
    }
    return Space(curve=curves.get(transfer), primaries=gamuts.get(primaries))


def interop_id(to_rec709: Array) -> str | None:
    """The Color Interop Forum's name for the linear space with that matrix."""
    return next((n for n in INTEROP_IDS if np.allclose(_matrix(n), to_rec709, atol=2e-3)), None)


def linearise(colour: Array, space: Space) -> Linearised:  # [H, W, 1, 3 or 4] as stored
    """Raises ValueError if the space's description is broken."""
    if space.profile:
        return Linearised(apply_profile(colour, space.profile), space.profile)
    if colour.shape[2] == 4:  # inks without a profile, mixed as every viewer mixes them
        paper = 1 - to_unit(colour)
        return Linearised(decode_srgb(paper[..., :3] * paper[..., 3:]))
    if space.named:
        if np.allclose(
            _by_name(np.full((1, 1, 3), 0.5), space.named) * 2,
            _matrix(space.named).sum(1),
            atol=1e-3,
        ):
            return _through(to_unit(colour), _matrix(space.named))
        hdr = bool(_by_name(np.ones((1, 1, 3)), space.named).max() > 1.1)
        return Linearised(_by_name(to_unit(colour), space.named), hdr=hdr)
    if isinstance(space.curve, str):
        light = _by_name(to_unit(colour), f"{space.curve}_rec2020_display", "lin_rec2020_scene")
        return _through(light / HDR_WHITE, _primaries(space.primaries))._replace(hdr=True)
    if space.curve == 1:
        return _through(to_unit(colour), _primaries(space.primaries))
    if _primaries(space.primaries) is not None:
        return linearise(colour, Space(make_profile(space.primaries or (), space.curve)))
    if space.curve is None:
        return Linearised(decode_srgb(colour))
    return Linearised(np.maximum(to_unit(colour), 0) ** np.float32(space.curve))


def to_display(linear: Array, space: Space) -> Array:  # [H, W, 3] -> the same, in 0..1
    """The way back from `linearise`, for a result of `from_cicp`."""
    matrix = _primaries(space.primaries)
    own = linear if matrix is None else cv2.transform(linear, np.linalg.inv(matrix))
    if isinstance(space.curve, str):
        return _by_name(
            own.clip(0) * HDR_WHITE, "lin_rec2020_scene", f"{space.curve}_rec2020_display"
        )
    own = clip_keeping_hue(own)
    return linear_to_srgb(own) if space.curve is None else own ** np.float32(1 / space.curve)


def _through(linear: Array, matrix: Array | None) -> Linearised:
    if matrix is None or np.allclose(matrix, np.eye(3), atol=1e-4):
        return Linearised(linear)
    return Linearised(cv2.transform(_three(linear), matrix), to_rec709=matrix)


def _primaries(primaries: Chromaticities | None) -> Array | None:
    if primaries is None or np.allclose(primaries, REC709, atol=1e-3):
        return None
    if tuple(primaries[:6]) == (1, 0, 0, 1, 0, 0):
        return XYZ_TO_REC709  # CIE XYZ: no white to adapt from
    return primaries_matrix(make_profile(primaries))


@cache
def _config() -> Any:
    return oiio.ColorConfig(OCIO_CONFIG)


@cache
def _matrix(name: str) -> Array:
    return _by_name(np.eye(3)[None], name)[0].T


def _by_name(values: Array, name: str, target: str = LINEAR_REC709) -> Array:
    source = oiio.ImageBuf(_three(values).astype(np.float32, copy=False))
    converted = oiio.ImageBufAlgo.colorconvert(source, name, target, colorconfig=OCIO_CONFIG)
    if converted.has_error:
        raise ValueError(converted.geterror())
    return np.asarray(converted.get_pixels())


def _three(values: Array) -> Array:
    return np.ascontiguousarray(np.broadcast_to(values, (*values.shape[:2], 3)))
