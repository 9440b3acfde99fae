"""Selects a surface from one point, by albedo and normal, so that shadows do not stop it."""

import math

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.core.filters import blur_within, disc
from unshade.core.geometry import normalise
from unshade.core.resample import enlarged_rows
from unshade.edit.scene import Scene

# Log albedo as brightness, red against green, and blue against yellow; each in units of what
# one surface may vary by. Brightness gets the most room, because some shade stays in the albedo.
OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [-0.5, -0.5, 1]]) / [[0.5], [0.17], [0.27]]
DARK = 0.03
FLAT_DEGREES = 28
DRIFT, EDGE_STEP = 2.2, 0.11  # in those units: the furthest drift, and the least edge per pixel
GAP, EDGE, SPECK = 3, 2, 20  # in overview pixels; the last is an area
STAIN = 0.01  # of the picture


def select(
    layers: Decomposition | Scene,
    point: tuple[float, float],  # fractions of the picture, from the left and from the top
    tolerance: float = 0.5,
    curved: bool = False,
    pixels: int | None = None,
) -> Array:  # [H, W] float32 in 0..1, exactly 0 away from the surface
    """With `curved`, the surface may bend. With `pixels`, the mask is no larger than that."""
    check_selection(point, tolerance)
    scene = layers if isinstance(layers, Scene) else Scene(layers)
    height, width = scene.overview.image.shape[:2]
    seed = min(int(point[1] * height), height - 1), min(int(point[0] * width), width - 1)
    region = _grow(scene.overview, seed, 6 ** (tolerance - 0.5), curved)
    return _follow_edges(region, scene.overview, scene.within(pixels) if pixels else scene.layers)


def check_selection(point: tuple[float, float], tolerance: float = 0.5) -> None:
    if not all(0 <= value <= 1 for value in point):
        raise UnshadeError("the point to select from lies outside the picture")
    if not 0 <= tolerance <= 1:
        raise UnshadeError(f"tolerance: should be from 0 to 1, not {tolerance}")


def _grow(overview: Decomposition, seed: tuple[int, int], room: float, curved: bool) -> Array:
    log_albedo = cv2.medianBlur(np.log(overview.albedo.clip(0, 1) + DARK), 5)
    colours, normals = cv2.transform(log_albedo, OPPONENT), cv2.medianBlur(overview.normals, 5)
    start = cv2.circle(np.zeros(colours.shape[:2], np.uint8), seed[::-1], 4, 1, -1) > 0
    visible = True if overview.alpha is None else overview.alpha > 0
    region, spread = start, np.eye(3) * room**2
    for rounds in range(3):  # each round learns the surface's colour, grain and facing anew
        own, facing = (a[region][:: 1 + region.sum() // 4000] for a in (colours, normals))
        middle = np.median(own, axis=0)
        if rounds:
            spread = 0.8 * room**2 * np.eye(3) + 4 * (own - middle).T @ (own - middle) / len(own)
        whitened = cv2.transform(colours - middle, np.linalg.inv(np.linalg.cholesky(spread)))
        unlike = _length(whitened)
        limit = -2 if curved else math.cos(math.radians(FLAT_DEGREES * room**0.5))
        flat = (normals @ normalise(np.median(facing, axis=0)) > limit) & visible
        # Thin things of another colour, such as joints and legs, are stepped over. A fold is not.
        solid = _morph((unlike < 1) & flat, cv2.MORPH_OPEN, 1)
        bridged = solid | (_morph(solid, cv2.MORPH_DILATE, GAP) & (flat | (unlike > 1.5)))
        region = _reached(bridged, start & solid) & (unlike < 1) & flat
        region = region if region.any() else start
    # A colour that drifts with no edge is light that stayed in the albedo.
    steepness = np.hypot(*(_length(cv2.Sobel(whitened, -1, 1 - a, a, scale=1 / 8)) for a in (0, 1)))
    near = (unlike < DRIFT) & flat
    drifted = _reached(region | _morph(near & (steepness < EDGE_STEP), cv2.MORPH_OPEN, 1), region)
    return _without_stains(
        region | (_morph(drifted, cv2.MORPH_DILATE, 1) & near & (drifted | (unlike < 1.5))), near
    )


def _length(vectors: Array) -> Array:  # [h, w, 3] -> [h, w]
    return np.sqrt(cv2.transform(vectors * vectors, np.ones((1, 3))))


def _morph(region: Array, operation: int, radius: int) -> Array:
    return cv2.morphologyEx(region.astype(np.uint8), operation, disc(radius)) > 0


def _pieces(region: Array) -> tuple[int, Array]:
    return cv2.connectedComponents(region.astype(np.uint8), connectivity=4)


def _reached(passable: Array, start: Array) -> Array:
    count, labels = _pieces(passable)
    touched = np.bincount(labels[start & passable], minlength=count) > 0
    return touched.take(labels.astype(np.intp))


def _without_stains(region: Array, near: Array) -> Array:
    """Small holes are knots and stains, unless they are plainly something else."""
    _, labels = _pieces(~region)
    areas, alike = np.bincount(labels.ravel()), np.bincount(labels.ravel(), near.ravel())
    stains = (areas < SPECK) | ((areas < STAIN * region.size) & (alike > 0.8 * areas))
    return (region | stains.take(labels.astype(np.intp))).astype(np.uint8)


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
