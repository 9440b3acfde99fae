"""Where a masked surface lies in space, as maps from the picture to coordinates on it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.geometry import normalise
from unshade.edit.images import Mask
from unshade.edit.perspective import Camera

UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
FLAT, APART = (math.cos(math.radians(angle)) for angle in (15, 45))
SNAPS = 12  # degrees


class Plane(NamedTuple):
    to_surface: Array  # [3, 3] from fractions of the picture; right and down, at one scale
    share: Array | None = None  # [h, w] above 0 where it applies, if the mask has several planes


def quad_to_square(corners: tuple[tuple[float, float], ...]) -> Array:
    """The homography, scaled so that its divisor is 1 in the middle of the quad."""
    homography = cv2.getPerspectiveTransform(np.array(corners, np.float32), UNIT_SQUARE)
    return homography / (homography[2] @ [*np.mean(corners, axis=0), 1])


def plane_of_corners(corners: tuple[tuple[float, float], ...], camera: Camera) -> Plane:
    """The quad is a rectangle whose top edge has length 1."""
    homography = quad_to_square(corners)
    width, height = np.linalg.norm(camera.to_ray @ np.linalg.inv(homography)[:, :2], axis=0)
    return Plane(np.diag([1, height / width, 1]) @ homography)


def planes_of_normals(overview: Decomposition, mask: Mask, camera: Camera) -> list[Plane]:
    """One plane, or up to three if the mask plainly turns a corner.

    Length 1 is the picture's width at the middle of the first.
    """
    size = overview.image.shape[0], overview.image.shape[1]
    cover = mask.rows(slice(0, size[0]), *size)
    rows, columns = np.nonzero(cover >= cover.max() / 2)
    rows, columns = (indices[:: max(1, len(rows) // 3000)] for indices in (rows, columns))
    normals = overview.normals[rows, columns]
    rays = (
        np.column_stack([(columns + 0.5) / size[1], (rows + 0.5) / size[0], np.ones(len(rows))])
        @ camera.to_ray.T
    )
    facings = _facings(normals)
    owners = (normals @ facings.T).argmax(axis=1)
    planes, known = [], None
    for index, facing in enumerate(facings):
        own = rays[owners == index]
        normal, middle = _clear_of_horizon(_snapped(facing, camera), own), own.mean(axis=0)
        if known is not None:  # planes meet where their pixels come closest
            meeting = own[
                ((own[::8, None] - known[0][::8]) ** 2).sum(axis=2).min(axis=1).argmin() * 8
            ]
            point = meeting * known[2] / min(meeting @ known[1], -0.02)
            middle = middle * (point @ normal) / (middle @ normal)
        known = known or (own, normal, middle @ normal)
        share = None
        if len(facings) > 1:
            along = cv2.GaussianBlur(overview.normals * cover[..., None], (0, 0), 2) @ facings.T
            share = (along[..., index] - np.delete(along, index, axis=2).max(axis=2)).astype(
                np.float32
            )
        planes.append(Plane(_to_surface(normal, middle, camera), share))
    return planes


def _facings(normals: Array) -> Array:  # [N, 3] -> [1 to 3, 3]
    found: list[Array] = []
    left = normals
    while len(found) < 3 and len(left) > 0.06 * len(normals):
        tries = left[:: max(1, len(left) // 60)]
        facing = tries[(left @ tries.T > FLAT).sum(axis=0).argmax()]
        for _ in range(3):
            facing = normalise(left[left @ facing >= min(FLAT, (left @ facing).max())].mean(axis=0))
        if found and (left @ facing > FLAT).sum() < 0.06 * len(normals):
            break
        found.append(facing)
        left = left[left @ facing < APART]
    if ((normals @ np.transpose(found)).max(axis=1) > FLAT).mean() > 0.7:
        return np.array(found)
    return normalise(
        normals.mean(axis=0, keepdims=True) + np.array([0, 0, 1e-3])
    )  # folds, or a curve


def _snapped(normal: Array, camera: Camera) -> Array:
    axis = camera.axis_near(normal, SNAPS)
    return normal if axis is None else axis


def _clear_of_horizon(normal: Array, rays: Array) -> Array:
    """Tilted towards the camera, if need be, until its horizon lies clear of the surface."""
    beyond = np.percentile(rays @ normal, 98) + 0.03
    return normalise(normal + np.array([0, 0, max(0, beyond)]))


def _to_surface(normal: Array, middle: Array, camera: Camera) -> Array:
    # Walls keep the picture's up. On a floor or ceiling, the picture's right comes first.
    right = np.cross([0, 1, 0], normal) if abs(normal[1]) < 0.75 else np.array([1.0, 0, 0])
    if camera.axes is not None:  # run along the room
        lying = camera.axes[np.abs(camera.axes @ normal) < 0.2]
        right = max([*lying, *-lying], key=lambda axis: axis @ right, default=right)
    right = normalise(right - normal * (right @ normal))
    on_plane = np.array([right, np.cross(right, normal)]) / (camera.extent[0] / camera.focal)
    # A ray r meets the plane at r / (r . inverse).
    inverse = normal / (middle @ normal)
    homography = np.vstack([on_plane - np.outer(on_plane @ middle, inverse), inverse])
    return homography @ camera.to_ray
