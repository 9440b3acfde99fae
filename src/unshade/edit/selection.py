"""Selects a surface from one point, by albedo and normal, so that shadows do not stop it."""

import math

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.core.geometry import normalise
from unshade.core.resample import enlarged_rows
from unshade.edit.filters import blur_within, disc
from unshade.edit.scene import Scene

# Log albedo as brightness, red against green, and blue against yellow; each in units of what
# one surface may vary by. Brightness gets the most room, because some shade stays in the albedo.
OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [-0.5, -0.5, 1]]) / [[0.5], [0.16], [0.22]]
DARK = 0.03
FLAT_DEGREES = 28
GAP, SPECK, EDGE = 3, 0.0015, 2  # overview pixels; a share of the picture; overview pixels


def select(
    layers: Decomposition | Scene,
    point: tuple[float, float],  # fractions of the picture, from the left and from the top
    tolerance: float = 0.5,
    curved: bool = False,
    pixels: int | None = None,
) -> Array:  # [H, W] float32 in 0..1, exactly 0 away from the surface
    """With `curved`, the surface may bend. With `pixels`, the mask is no larger than that."""
    if not all(0 <= value <= 1 for value in point):
        raise UnshadeError("the point to select from lies outside the picture")
    if not 0 <= tolerance <= 1:
        raise UnshadeError(f"tolerance: should be from 0 to 1, not {tolerance}")
    scene = layers if isinstance(layers, Scene) else Scene(layers)
    height, width = scene.overview.image.shape[:2]
    seed = min(int(point[1] * height), height - 1), min(int(point[0] * width), width - 1)
    region = _grow(scene.overview, seed, 6 ** (tolerance - 0.5), curved)
    return _follow_edges(region, scene.overview, scene.within(pixels) if pixels else scene.layers)


def _grow(overview: Decomposition, seed: tuple[int, int], room: float, curved: bool) -> Array:
    log_albedo = cv2.medianBlur(np.log(overview.albedo.clip(0, 1) + DARK), 5)
    colours = cv2.transform(log_albedo, OPPONENT)
    normals = cv2.medianBlur(overview.normals, 5)
    region = np.zeros(colours.shape[:2], np.uint8)
    cv2.circle(region, seed[::-1], 4, 1, -1)
    spread = np.eye(3)
    for rounds in range(3):  # each round learns the surface's colour, grain and facing anew
        inside = np.nonzero(region)
        own, facing = (a[inside][:: 1 + len(inside[0]) // 4000] for a in (colours, normals))
        middle = np.median(own, axis=0)
        if rounds:
            spread = np.eye(3) * 0.6 + 4 * (own - middle).T @ (own - middle) / len(own) / room**2
        whitened = cv2.transform(colours - middle, np.linalg.inv(np.linalg.cholesky(spread)) / room)
        unlike = cv2.transform(whitened * whitened, np.ones((1, 3)))
        if not curved:
            turned = 1 - normals @ normalise(np.median(facing, axis=0))
            unlike += (turned / (1 - math.cos(math.radians(FLAT_DEGREES * room**0.5)))) ** 2
        alike = unlike < 1
        if overview.alpha is not None:
            alike &= overview.alpha > 0
        region = _joined_to(alike.astype(np.uint8), region if rounds == 0 else _dot(region, seed))
    return _without_specks(region)


def _dot(like: Array, seed: tuple[int, int]) -> Array:
    return cv2.circle(np.zeros_like(like), seed[::-1], 4, 1, -1)


def _joined_to(alike: Array, start: Array) -> Array:
    """What can be reached from the start, stepping over thin things such as joints and legs."""
    solid = cv2.morphologyEx(alike, cv2.MORPH_OPEN, disc(1))
    _, labels = cv2.connectedComponents(cv2.dilate(solid, disc(GAP)))
    reached = np.unique(labels[(start & solid) > 0])
    return alike & np.isin(labels, reached) if len(reached) else start


def _without_specks(region: Array) -> Array:
    """Knots and stains belong to the surface."""
    _, labels, facts, _ = cv2.connectedComponentsWithStats(1 - region, connectivity=4)
    return region | (facts[:, cv2.CC_STAT_AREA] < SPECK * region.size)[labels]


def _follow_edges(region: Array, overview: Decomposition, full: Decomposition) -> Array:
    """Near the border, a pixel is inside as far as it looks more like the inside."""
    core, reach = cv2.erode(region, disc(1)), cv2.dilate(region, disc(EDGE))
    looks = _looks(overview.albedo, overview.normals)
    inside, outside = (
        blur_within(looks, part.astype(np.float32), 2.5)
        for part in (core, 1 - cv2.dilate(region, disc(1)))
    )
    contrast = ((inside - outside) ** 2).sum(axis=2)
    soft = cv2.GaussianBlur(region.astype(np.float32), (0, 0), 0.8)
    # Where the two sides look alike, the coarse border stands.
    slope = (inside - outside) / (contrast + 0.004)[..., None]
    offset = (0.004 * soft / (contrast + 0.004)) - (slope * outside).sum(axis=2)
    floor = cv2.GaussianBlur(cv2.erode(region, disc(EDGE)).astype(np.float32), (3, 3), 0)
    ceiling = cv2.GaussianBlur(reach.astype(np.float32), (3, 3), 0)
    height, width = full.image.shape[:2]
    mask = np.empty((height, width), np.float32)

    def fill(rows: slice) -> None:
        low, high = (enlarged_rows(bound, rows, height, width) for bound in (floor, ceiling))
        mask[rows] = low
        if (unsure := high > low).any():
            gain, bias = (enlarged_rows(a, rows, height, width)[unsure] for a in (slope, offset))
            share = (gain * _looks(full.albedo[rows][unsure], full.normals[rows][unsure])).sum(
                1
            ) + bias
            # Generous, because a rim of the old colour shows more than a rim of the new.
            mask[rows][unsure] = ((share - 0.15) / 0.5).clip(low[unsure], high[unsure])

    for_each_band(height, width, fill)
    return mask


def _looks(albedo: Array, normals: Array) -> Array:  # [..., 6]
    return np.concatenate([np.sqrt(albedo.clip(0, 1)), 0.3 * normals], axis=-1)
