"""A smooth depth from the normals. It has a room's shape, but not the gaps between objects."""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.resample import resize
from unshade.edit.band import dot, planes
from unshade.edit.perspective import Camera

SIDE = 128


def estimate_depth(overview: Decomposition, camera: Camera) -> Array:  # [SIDE, SIDE], about 1
    normals = planes(resize(overview.normals, SIDE, SIDE))
    centres = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE
    # On a plane, depth is inversely proportional to this. Near zero, the surface is seen edge-on.
    facing = np.maximum(-dot(normals, camera.rays(centres[None], centres[:, None])), 0.12)
    across, down = (dot(normals, camera.to_ray[:, axis]) / facing / SIDE for axis in (0, 1))
    across, down = (across[:, 1:] + across[:, :-1]) / 2, (down[1:] + down[:-1]) / 2
    divergence = np.diff(across, axis=1, prepend=0, append=0) + np.diff(
        down, axis=0, prepend=0, append=0
    )
    # Poisson's equation for log depth, solved in the cosine basis.
    curvature = 2 * np.cos(np.pi * np.arange(SIDE) / SIDE) - 2
    spectrum = cv2.dct(divergence) / (curvature[:, None] + curvature - 1e-6)
    spectrum[0, 0] = 0
    return np.exp(cv2.idct(spectrum)).astype(np.float32)
