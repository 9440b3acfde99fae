"""How the camera moved through a still scene, from corners that are followed all over the picture.

Axes are OpenCV's: x right, y down and z away. The scale is arbitrary.
"""

from typing import NamedTuple

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.sequence.aligning import OUTLIER
from unshade.sequence.bundle import adjust, rays_of

FEWEST = 20  # corners
FEWEST_APART = 8  # off the plane that most lie on; with fewer there is no parallax to go by
ENDS, TRIES, ADJUSTED = 12, 5, 4  # views to try, tries for each, and views to refine on


class Pose(NamedTuple):
    turn: Array  # [3, 3] with `shift`, takes a point from the first frame's axes to this one's
    shift: Array  # [3]


def solve_camera(tracks: Array, lens: Array) -> tuple[list[Pose], Array]:
    """A pose for each view after the first, as far as corners last, and the lens that suits them.

    `tracks` is [views, N, 2], NaN once lost. A pan or a flat scene gets no poses.
    """
    latest = int((np.isfinite(tracks[..., 0]).sum(axis=1) >= FEWEST).sum()) - 1
    # A camera that goes back to where it began has its parallax part of the way along.
    ends = dict.fromkeys(np.linspace(latest, 0, ENDS).round().astype(int).tolist())
    found = (_points(tracks[0], tracks[end], lens) for end in ends if end > 0)
    if (points := next((points for points in found if points is not None), None)) is None:
        return [], lens
    if not len(rough := _poses(tracks, points, lens)):
        return [], lens
    some = np.unique(np.linspace(len(rough), 0, ADJUSTED, endpoint=False).astype(int).clip(1))
    lasting = np.isfinite(tracks[some[len(some) // 2], :, 0])
    tracks, nearness = tracks[:, lasting], 1 / points[:, 2]
    nearness = np.nan_to_num(nearness[lasting], nan=np.nanmedian(nearness))
    lens, nearness, misses = adjust(tracks[[0, *some]], lens, rough[some - 1], nearness)
    depths = np.where((misses < OUTLIER) & (nearness > 0), 1 / np.maximum(nearness, 1e-4), np.nan)
    poses = _poses(tracks, rays_of(tracks[0], lens) * depths[:, None], lens)
    return [Pose(cv2.Rodrigues(pose[:3])[0], pose[3:]) for pose in poses], lens


def _poses(tracks: Array, points: Array, lens: Array) -> Array:  # -> [views, 6]
    turn: Array = np.zeros((3, 1))
    poses, shift = [], np.zeros_like(turn)
    for seen in tracks[1:]:
        if (usable := np.isfinite(seen[:, 0] + points[:, 0])).sum() < FEWEST / 2:
            break
        turn, shift = cv2.solvePnPRefineLM(
            points[usable], seen[usable], lens, np.zeros(4), turn, shift
        )
        poses.append(np.append(turn, shift))
    return np.array(poses)


def _points(first: Array, last: Array, lens: Array) -> Array | None:  # [N, 2] -> [N, 3]
    """Where the corners lie, from two views. NaN for those that are lost or move by themselves."""
    chosen = np.flatnonzero(np.isfinite(last[:, 0]))
    _, flat = cv2.findHomography(first[chosen], last[chosen], cv2.RANSAC, 2 * OUTLIER)
    if flat is None or (apart := int((flat == 0).sum())) < FEWEST_APART:
        return None
    # Two moves explain one plane, so the corners off it must be a third of the votes.
    chosen = np.repeat(chosen, np.where(flat.ravel(), 1, max(1, int(flat.sum()) // (2 * apart))))
    pair = first[chosen], last[chosen]
    orders = (np.random.default_rng(n).permutation(chosen) for n in range(TRIES))
    tries = (
        cv2.findEssentialMat(first[order], last[order], lens, cv2.USAC_ACCURATE, 0.9999, OUTLIER)[0]
        for order in orders
    )
    misses = [(_misses(e[:3], *pair, lens), e[:3]) for e in tries if e is not None]
    if not misses:
        return None
    miss, essential = min(misses, key=lambda both: np.minimum(both[0], 2 * OUTLIER).sum())
    rigid = (miss < 2 * OUTLIER).astype(np.uint8)
    *_, in_front, found = cv2.recoverPose(essential, *pair, lens, distanceThresh=500, mask=rigid)
    kept, points = in_front.ravel() > 0, np.full((len(first), 3), np.nan)
    points[chosen[kept]] = (found[:3, kept] / found[3, kept]).T
    return points if kept.mean() > 0.4 else None


def _misses(essential: Array, first: Array, last: Array, lens: Array) -> Array:
    """How many pixels each corner ends up from its epipolar line."""
    to_ray = np.linalg.inv(lens)
    lines = cv2.computeCorrespondEpilines(first, 1, to_ray.T @ essential @ to_ray).reshape(-1, 3)
    return np.abs((lines[:, :2] * last).sum(axis=1) + lines[:, 2])
