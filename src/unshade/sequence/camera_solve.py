"""How the camera moved through a still scene, from corners that are followed all over the picture.

Axes are OpenCV's: x right, y down and z away. The scale is arbitrary.
"""

from typing import NamedTuple

import cv2
import numpy as np

from unshade.core.arrays import Array

FEWEST = 20  # corners
OUTLIER = 0.7  # pixels
FEWEST_APART = 8  # off the plane that most lie on; with fewer there is no parallax to go by


class Pose(NamedTuple):
    turn: Array  # [3, 3] with `shift`, takes a point from the first frame's axes to this one's
    shift: Array  # [3]


def solve_camera(tracks: Array, lens: Array) -> list[Pose] | None:
    """One for each view after the first. None for a pan, a flat scene or too few corners."""
    if tracks.shape[1] < FEWEST:
        return None
    _, flat = cv2.findHomography(tracks[0], tracks[-1], cv2.RANSAC, 2 * OUTLIER)
    if flat is None or (apart := int((flat == 0).sum())) < FEWEST_APART:
        return None
    # Two moves explain one plane, so the corners off it must be a third of the votes.
    votes = np.where(flat.ravel(), 1, max(1, int(flat.sum()) // (2 * apart)))
    tracks = np.repeat(tracks, votes, axis=1)
    first, last = tracks[0], tracks[-1]
    essential, rigid = cv2.findEssentialMat(first, last, lens, cv2.USAC_ACCURATE, 0.9999, OUTLIER)
    if essential is None:
        return None
    _, _, _, in_front, points = cv2.recoverPose(
        essential[:3], first, last, lens, distanceThresh=500, mask=rigid
    )
    kept = in_front.ravel() > 0
    if kept.sum() < max(FEWEST, 0.4 * len(first)):
        return None
    points = np.ascontiguousarray((points[:3] / points[3]).T[kept])
    turn: Array = np.zeros((3, 1))
    poses, shift = [], np.zeros_like(turn)
    for seen in tracks[1:, kept]:
        turn, shift = cv2.solvePnPRefineLM(points, seen.copy(), lens, np.zeros(4), turn, shift)
        poses.append(Pose(cv2.Rodrigues(turn)[0], shift.flatten()))
    return poses
