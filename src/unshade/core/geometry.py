"""Vectors. Camera space has x right, y up and z towards the viewer."""

import numpy as np

from unshade.core.arrays import Array


def normalise(vectors: Array) -> Array:  # [..., 3]
    """Scale to unit length. A zero vector stays zero."""
    length = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(length, 1e-20)[..., None]
