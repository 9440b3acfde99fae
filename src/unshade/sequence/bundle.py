"""Refines a camera's move, its corners' depths and its focal length together.

One photo gives the focal length only roughly, and under a wrong one no plane fits a turning camera.
"""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.sequence.aligning import OUTLIER

NUDGE = 1e-6
# The cost of a squared unit of log focal length: (a corner's 0.2 pixels / the guess's 0.4) ** 2.
FOCAL_HOLD = 0.25
# In pixels: how far off a corner may be, round by round. At first the lens is to blame too.
TOLERANCES = OUTLIER * np.geomspace(8, 0.5, 20)


def zoomed(lens: Array, log_gain: float) -> Array:
    return lens @ np.diag(np.exp([log_gain, log_gain, 0]))


def rays_of(pixels: Array, lens: Array) -> Array:  # [N, 2] -> [N, 3] with z = 1
    return np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(lens).T


def adjust(
    tracks: Array,  # [1 + V, N, 2], NaN once lost
    lens: Array,
    poses: Array,  # [V, 6] a rotation vector and a shift
    nearness: Array,  # [N] one over the depth in the first view
) -> tuple[Array, Array, Array]:
    """The better lens and nearness, and each corner's worst miss in pixels."""
    seen, views = np.isfinite(tracks[1:, :, :1]), len(poses)

    def errors(zoom: float, poses: Array, nearness: Array) -> Array:  # [V, N, 2]
        now = zoomed(lens, zoom)
        turns = np.array([cv2.Rodrigues(pose[:3])[0] for pose in poses])
        at = (rays_of(tracks[0], now) @ turns.mT + nearness[:, None] * poses[:, None, 3:]) @ now.T
        return np.where(seen, at[..., :2] / np.maximum(at[..., 2:], 1e-3) - tracks[1:], 0)

    zoom = 0.0
    for tolerance in TOLERANCES:
        error = errors(zoom, poses, nearness)
        # By corner, not by view: one that is no fixed point is wrong in all of them.
        weight = (1 + (error**2).sum(axis=2).max(axis=0) / tolerance**2)[:, None] ** -0.5
        by_depth, by_zoom, *by_pose = (
            weight * (nudged - error) / NUDGE
            for nudged in (
                errors(zoom, poses, nearness + NUDGE),
                errors(zoom + NUDGE, poses, nearness),
                *(errors(zoom, poses + nudge, nearness) for nudge in NUDGE * np.eye(6)),
            )
        )
        own_view = np.einsum("pvnc,vw->vncwp", by_pose, np.eye(views)).reshape(*error.shape, -1)
        shared, error = np.concatenate([by_zoom[..., None], own_view], axis=3), weight * error

        # Gauss-Newton. A depth touches one corner alone, so depths drop out (Schur's complement).
        curvature = (by_depth**2).sum(axis=(0, 2)) + 1e-6
        coupling = np.einsum("vnc,vncp->np", by_depth, shared) / curvature[:, None]
        pull, flat = (by_depth * error).sum(axis=(0, 2)), shared.reshape(-1, shared.shape[-1])
        system = flat.T @ flat - (coupling.T * curvature) @ coupling
        system += np.diag(1e-6 * system.diagonal() + 1e-6)  # the scale is free
        slope = flat.T @ error.ravel() - coupling.T @ pull
        system[0, 0] += FOCAL_HOLD
        slope[0] += FOCAL_HOLD * zoom
        step = -np.linalg.solve(system, slope)
        zoom, poses = zoom + step[0], poses + step[1:].reshape(-1, 6)
        nearness = nearness - pull / curvature - coupling @ step
    misses = np.linalg.norm(errors(zoom, poses, nearness), axis=2).max(axis=0)
    return zoomed(lens, zoom), nearness, misses
