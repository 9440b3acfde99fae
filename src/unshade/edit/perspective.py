"""The camera behind a photo: its focal length, and the axes of the room that it looks at.

The normals give the axes roughly. Straight edges in the photo then settle both, because each
points at the vanishing point of one axis.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import luminance, quantise
from unshade.core.decomposition import Decomposition
from unshade.core.geometry import normalise

USUAL_FIELD_OF_VIEW = 65  # degrees across the longer side
TURN_SPREAD, FOCAL_SPREAD = math.radians(5), 0.4  # how far each may be from its first guess
MOST_EDGES, CANDIDATES = 150, 96


@dataclass(frozen=True, eq=False)
class Camera:
    focal: float  # in units of the picture's longer side
    extent: tuple[float, float]  # the picture's width and height in those units
    axes: Array | None = None  # [3, 3], a unit vector a row; None if the photo shows none

    @property
    def to_ray(self) -> Array:  # [3, 3] from (x, y, 1), as fractions, to a ray with z = -1
        width, height = np.divide(self.extent, self.focal)
        return np.array([[width, 0, -width / 2], [0, -height, height / 2], [0, 0, -1]], np.float32)

    def rays(self, x: Array, y: Array) -> Array:  # [3, h, w]
        along_x, along_y, constant = self.to_ray.T.reshape(3, 3, 1, 1)
        return along_x * x + (along_y * y + constant)

    def axis_near(self, normal: Array, degrees: float) -> Array | None:
        """Straight edges give a room's axes more exactly than the normals do."""
        if self.axes is None:
            return None
        along = self.axes @ normal
        nearest = np.abs(along).argmax()
        close = abs(along[nearest]) > math.cos(math.radians(degrees))
        return self.axes[nearest] * np.sign(along[nearest]) if close else None


def focal_length(field_of_view: float) -> float:
    return 0.5 / math.tan(math.radians(field_of_view / 2))


def estimate_camera(overview: Decomposition, focal: float | None) -> Camera:
    height, width = overview.image.shape[:2]
    extent = width / max(height, width), height / max(height, width)
    guess = focal or focal_length(USUAL_FIELD_OF_VIEW)
    lines, middles, lengths = _edges(overview.image)
    if len(lines) < 8:
        return Camera(guess, extent)
    rough = _axes_of(overview.normals[::8, ::8].reshape(-1, 3))
    spreads = np.array([TURN_SPREAD] * 3 + [0 if focal else FOCAL_SPREAD])

    def support(candidates: Array, tolerance: float) -> Array:  # [N, 4] -> [N, 3] for each axis
        axes = rough + np.cross(candidates[:, None, :3], rough)  # a small turn
        zoom = guess * np.exp(candidates[:, 3, None])
        x, y, w = (
            a[..., None].astype(np.float32)
            for a in (axes[..., 0] * zoom, axes[..., 1] * zoom, -axes[..., 2])
        )
        dx, dy = x - w * middles[:, 0], y - w * middles[:, 1]
        off = (dx * lines[:, 1] - dy * lines[:, 0]) ** 2 / (
            dx * dx + dy * dy + 1e-12
        )  # sine squared
        return np.exp(-np.minimum(off / (2 * tolerance**2), 30)) @ lengths / lengths.sum()

    rng, mean, scatter = np.random.default_rng(0), np.zeros(4), np.diag(spreads**2)
    for tolerance in np.radians(np.geomspace(3, 0.8, 12)).tolist():  # the cross-entropy method
        candidates = rng.multivariate_normal(mean, scatter, CANDIDATES)
        doubt = 0.01 * ((candidates / (spreads + 1e-9)) ** 2).sum(axis=1)
        best = candidates[np.argsort(doubt - support(candidates, tolerance).sum(axis=1))[:12]]
        mean, scatter = best.mean(axis=0), 0.7 * np.cov(best.T) + 0.3 * scatter
    shares = np.sort(support(mean[None], math.radians(1))[0])
    if shares.sum() < 0.35 or shares[1] < 0.08:  # not a scene of right angles
        return Camera(guess, extent)
    left, _, right = np.linalg.svd(rough + np.cross(mean[:3], rough))
    return Camera(guess * math.exp(mean[3]), extent, left @ right)


def _edges(image: Array) -> tuple[Array, Array, Array]:
    """Directions [N, 2], middles [N, 2] and lengths [N], from the picture's centre with y up."""
    grey = np.maximum(luminance(image), 0)
    grey = quantise(np.sqrt(grey / (np.percentile(grey[::4, ::4], 97) + 1e-9)), np.uint8)
    found = (
        cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE).detect(grey)[0]
        if min(grey.shape) > 16
        else None
    )
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2)
    ends = ((ends + 0.5 - np.divide(grey.shape[::-1], 2)) * [1, -1] / max(grey.shape)).astype(
        np.float32
    )
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    longest = np.argsort(-lengths)[: min(MOST_EDGES, (lengths > 0.03).sum())]
    ends = ends[longest]
    return normalise(ends[:, 1] - ends[:, 0]), ends.mean(axis=1), lengths[longest]


def _axes_of(normals: Array) -> Array:  # [N, 3] -> [3, 3]
    """The three square axes that most normals lie along."""
    turns = [cv2.Rodrigues(np.array([0, angle, 0]))[0] for angle in np.radians([0.0, 30, 60])]
    fits = []
    for axes in turns:
        for _ in range(10):
            along = normals @ axes.T
            weights = np.sign(along) * np.exp(12 * (np.abs(along) - 1))
            left, _, right = np.linalg.svd(weights.T @ normals + 0.01 * len(normals) * axes)
            axes = left @ right  # noqa: PLW2901
        fits.append((np.abs(weights).sum(), axes))
    return max(fits, key=lambda fit: fit[0])[1]
