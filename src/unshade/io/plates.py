"""What an EXR written for a photo keeps of it: primaries, their tag, and credits."""

from typing import Any

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.origin import Origin
from unshade.io.spaces import LINEAR_REC709, interop_id


def plate_matrix(origin: Origin) -> Array | None:
    """From the plate's primaries to Rec.709. A space that no tag could name is not kept."""
    if origin.to_rec709 is None:
        return None
    matrix = np.array(origin.to_rec709)
    return matrix if "chromaticities" in origin.tags or interop_id(matrix) else None


def plate_tags(origin: Origin) -> dict[str, Any]:
    matrix = plate_matrix(origin)
    name = LINEAR_REC709 if matrix is None else interop_id(matrix)
    return origin.tags | ({"colorInteropID": name} if name else {})


def alpha_divisor(alpha: Array) -> Array:  # [H, W] -> [H, W, 1]
    """A premultiplied plate may hold colour under zero alpha: a glow, or whatever a matte cuts."""
    return np.where(alpha > 1e-6, alpha, 1)[..., None]


def premultiply(colour: Array, alpha: Array, origin: Origin) -> Array:
    return colour * (alpha_divisor(alpha) if origin.premultiplied else alpha[..., None])


def to_plate(linear: Array, matrix: Array | None) -> Array:
    return linear if matrix is None else cv2.transform(linear, np.linalg.inv(matrix))


def from_plate(values: Array, matrix: Array | None) -> Array:
    return values if matrix is None else cv2.transform(values, matrix)
