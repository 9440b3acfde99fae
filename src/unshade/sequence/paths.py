"""Where flat surfaces go in a moving camera's frames, worked out a leg of the clip at a time.

Each surface is tracked by its own marks. A plain one has too few, so at the end of a leg the
camera's move is solved from the whole picture, and the surface is placed in that. The track stands
where it explains the surface better, as it does on something that moves by itself.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.filters import disc
from unshade.core.geometry import normalise
from unshade.core.resample import resize
from unshade.sequence import flow
from unshade.sequence.camera_solve import Pose, solve_camera
from unshade.sequence.corners import Corners
from unshade.sequence.plane_fit import Marks, fit_plane, homography
from unshade.sequence.tracking import Tracker, fine

LEG, ENOUGH = 120, 30  # a leg ends after so many frames, or with so few corners left
MARGIN = 1 / 400  # of the longer side: how far a surface's outline may be off
OWN_MARKS, CLEARLY = 0.3, 0.05  # correlations: that a track must reach, and by which it must win
ALIGNED = 0.25  # that a placed surface must reach


class Surface(NamedTuple):
    """In the first frame. The maps are [h, w], at any one size."""

    weights: Array  # how much each pixel says about its motion
    extent: Array  # 1 on the plane itself
    normal: Array | None  # as in a Decomposition; None if it is not one plane


class Step(NamedTuple):
    motion: Array  # [3, 3] from fractions of the first frame to fractions of this one
    found: bool


def paths(
    first: Array, views: Iterable[Array], surfaces: Sequence[Surface], focal: float
) -> Iterator[Sequence[Step]]:
    """For each view after the first, a step for each surface. `focal` is in longer sides."""
    routes, views, latest = [Route(first, s, focal) for s in surfaces], iter(views), first
    while True:
        key, corners = latest, Corners(latest)
        enough = min(ENOUGH, 0.3 * corners.alive.sum())
        legs: list[list[Step]] = [[] for _ in routes]
        for view in islice(views, LEG):
            places, latest = flow.places(latest, view), view
            corners.follow(view)
            for route, leg in zip(routes, legs, strict=True):
                found = route.tracker.follow(view, places)
                leg.append(Step(route.tracker.motion, found))
            if corners.alive.sum() < enough:
                break
        if not legs[0]:
            return
        poses = solve_camera(corners.tracks(), routes[0].lens)
        settled = (
            route.settle(leg, key, latest, poses) for route, leg in zip(routes, legs, strict=True)
        )
        yield from zip(*settled, strict=True)


class Route:
    def __init__(self, first: Array, surface: Surface, focal: float) -> None:
        height, width = self.size = first.shape
        self.surface, self.tracker, self.start = surface, Tracker(first, surface.weights), np.eye(3)
        self.normal = None if surface.normal is None else surface.normal * [-1, 1, 1]
        self.to_pixels = np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])
        focal *= max(self.size)
        self.lens = np.array([[focal, 0, width / 2 - 0.5], [0, focal, height / 2 - 0.5], [0, 0, 1]])

    def settle(
        self, leg: list[Step], key: Array, last: Array, poses: list[Pose] | None
    ) -> list[Step]:
        """The leg's steps as tracked, or better ones."""
        if self.normal is not None:
            if poses and (placed := self._placed(leg[-1].motion, fine(key), fine(last), poses)):
                leg = placed
                self.tracker.restart(last, leg[-1].motion)
            self.normal = self._turned(self.normal, leg[-1].motion)
        self.start = leg[-1].motion
        return leg

    def _placed(
        self, tracked: Array, key: Array, last: Array, poses: list[Pose]
    ) -> list[Step] | None:
        assert self.normal is not None
        to_key = self._in_pixels(self.start)
        weights, extent = (
            cv2.warpPerspective(
                resize(field.astype(np.float32), *self.size), to_key, self.size[::-1]
            )
            for field in self.surface[:2]
        )
        margin = disc(round(max(self.size) * MARGIN) or 1)
        outlined = Marks(key, weights * cv2.dilate(extent, margin))
        if (plane := fit_plane(outlined, last, self.lens, poses[-1], self.normal)) is None:
            return None
        motions = [homography(self.lens, pose, plane) for pose in poses]
        inner = Marks(key, weights * cv2.erode(extent, margin, iterations=6))
        own = inner.likeness(last, self._in_pixels(tracked @ np.linalg.inv(self.start)))
        if outlined.likeness(last, motions[-1]) < ALIGNED or own > max(
            OWN_MARKS, inner.likeness(last, motions[-1]) + CLEARLY
        ):
            return None
        return [
            Step(np.linalg.inv(self.to_pixels) @ m @ to_key @ self.to_pixels, True) for m in motions
        ]

    def _turned(self, normal: Array, motion: Array) -> Array:
        """Directions along the plane move by its homography, whatever the camera's shift."""
        moved = self._in_pixels(motion @ np.linalg.inv(self.start))
        return normalise(normal @ np.linalg.inv(np.linalg.inv(self.lens) @ moved @ self.lens))

    def _in_pixels(self, motion: Array) -> Array:
        return self.to_pixels @ motion @ np.linalg.inv(self.to_pixels)
