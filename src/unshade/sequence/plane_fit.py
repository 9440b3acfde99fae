"""Places a flat surface in space, given the camera's move, from as little as one edge of it.

A plane is the vector w with w . X = 1 for its points X. The normals give its direction nearly, so
what is mostly sought is its distance: the one at which its marks and outline line up again.
"""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from unshade.core.arrays import Array
from unshade.core.filters import slopes
from unshade.sequence.aligning import improved, strongest
from unshade.sequence.bundle import rays_of
from unshade.sequence.camera_solve import Pose
from unshade.sequence.warps import mapped, sampled

MARKS, ROUNDS, PEAKS = 2000, 3, 8
PLAIN = 0.25  # detail fainter than this, out of 1, is mostly noise or the glow of an edge
STRIDE = 1.5  # pixels of parallax between the distances that are tried
MOST_PARALLAX = 0.4  # of the picture's longer side
# For each mark, in pixels squared: the cost of turning a radian from a guessed and a known normal.
TILT, KNOWN_TILT = 10, 300


def homography(lens: Array, pose: Pose, plane: Array) -> Array:
    return lens @ (pose.turn + np.outer(pose.shift, plane)) @ np.linalg.inv(lens)


class Marks:
    """The strongest detail of a view, as far as `weights` [h, w] lets it count."""

    def __init__(self, view: Array, weights: Array) -> None:
        rows, columns = strongest(view, weights, MARKS)
        self.points, self.values = np.column_stack([columns, rows]), view[rows, columns]

    def visible(self, motion: Array, size: tuple[int, ...]) -> float:
        """The share of them that are still in the picture."""
        places = mapped(motion, self.points)
        return float(((places > 0) & (places < size[::-1])).all(axis=1).mean())

    def likeness(self, view: Array, motion: Array) -> float:
        """Their correlation with another view, after that motion."""
        if not len(self.points):
            return 0
        ours, theirs = (
            np.tanh(30 * self.values),
            np.tanh(30 * sampled(view, mapped(motion, self.points))),
        )
        energies = (part @ part + PLAIN**2 * len(part) for part in (ours, theirs))
        return float(ours @ theirs / np.sqrt(math.prod(energies)))


def fit_plane(
    witnesses: Sequence[Marks], view: Array, lens: Array, pose: Pose, normal: Array, known: bool
) -> Array | None:
    """Of the planes that any one set of marks suggests, the one that all agree on best.

    `normal` points away from the first camera, and `view` is what `pose` sees.
    """

    def support(plane: Array) -> float:
        return sum(marks.likeness(view, homography(lens, pose, plane)) for marks in witnesses)

    suggested = (_suggested(marks, view, lens, pose, normal, known) for marks in witnesses)
    return max(chain.from_iterable(suggested), key=support, default=None)


def _suggested(
    marks: Marks, view: Array, lens: Array, pose: Pose, normal: Array, known: bool
) -> list[Array]:
    """The few that suit these marks best, at different distances."""
    rays = rays_of(marks.points, lens)
    layers, sideways = np.dstack([view, *slopes(view)]), np.eye(3) - np.outer(normal, normal)
    turned, shift = rays @ (lens @ pose.turn).T, lens @ pose.shift
    stiffness = (KNOWN_TILT if known else TILT) * len(rays) * sideways

    def refined(plane: Array) -> Array:
        prior = stiffness / (plane @ plane) + 1e-9 * np.eye(3)
        for _ in range(ROUNDS):
            seen = turned + np.outer(rays @ plane, shift)
            depth = np.maximum(seen[:, 2:], 1e-3)
            at = seen[:, :2] / depth
            moves = ((shift[:2] - at * shift[2]) / depth).T[..., None] * rays
            plane = improved(plane, prior, marks.values, sampled(layers, at), moves)
        return plane

    middle = np.median(turned[:, :2] / turned[:, 2:], axis=0)
    # Pixels of parallax for a unit of w along the normal, with a floor for the epipole.
    rate = (np.linalg.norm(shift[:2] - middle * shift[2]) + 0.1 * lens[0, 0] * abs(shift[2])) * max(
        float(np.median(rays @ normal)), 0.05
    )
    parallaxes = np.arange(STRIDE, MOST_PARALLAX * max(view.shape), STRIDE)
    planes = [refined(normal * parallax / rate) for parallax in parallaxes]
    scores = np.array([marks.likeness(view, homography(lens, pose, w)) for w in planes])
    padded = np.pad(scores, 1, constant_values=-np.inf)
    peaks = np.flatnonzero((scores >= padded[:-2]) & (scores > padded[2:]))
    return [planes[peak] for peak in peaks[np.argsort(-scores[peaks])[:PEAKS]]]
