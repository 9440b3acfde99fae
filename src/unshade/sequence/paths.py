"""Where flat surfaces go in a moving camera's frames, worked out a leg of the clip at a time.

Each surface is tracked by its own marks. A plain one has too few, so at the end of a leg the
camera's move is solved from the whole picture, and the surface is placed in that. The track stands
where it explains the surface better, as it does on something that moves by itself.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Self

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.filters import disc
from unshade.core.geometry import normalise
from unshade.core.resample import resize
from unshade.edit.perspective import Camera
from unshade.sequence import flow
from unshade.sequence.aligning import fine
from unshade.sequence.camera_solve import Pose, solve_camera
from unshade.sequence.corners import Corners
from unshade.sequence.plane_fit import Marks, fit_plane, homography
from unshade.sequence.tracking import Tracker
from unshade.sequence.warps import in_fractions, in_pixels

LEG, ENOUGH = 120, 30  # a leg ends after so many frames, or with so few corners left
KEPT_EVERY = 8  # so many frames, a view is kept to place surfaces in
MARGIN = 1 / 400  # of the longer side: how far a surface's outline may be off
OWN_MARKS, CLEARLY = 0.3, 0.15  # correlations: that a track must reach, and by which it must win
ALIGNED, FAINTLY = 0.25, 0.15  # that a placed surface must reach, or if its track fits worse
UNDER_EDIT = 0.99  # of the greatest weight
SAME_AXIS = 5  # degrees; a wrong axis costs more here than in a texture


class Surface(NamedTuple):
    """In the first frame. The maps are [h, w], at any one size."""

    weights: Array  # how much each pixel says about its motion
    extent: Array  # 1 on what faces its way and adjoins it, which may be at another distance
    own: Array  # 1 on the part of that which also looks like it
    normal: Array | None  # as in a Decomposition; None if it is not one plane
    squared: bool = False  # whether that is one of a room's axes, which straight edges pin down

    def in_room(self, camera: Camera) -> Self:
        axis = None if self.normal is None else camera.axis_near(self.normal, SAME_AXIS)
        return self if axis is None else self._replace(normal=axis, squared=True)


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
        kept: dict[int, Array] = {}
        legs: list[list[Step]] = [[] for _ in routes]
        for index, view in enumerate(islice(views, LEG)):
            places, latest = flow.places(latest, view), view
            kept = {i: v for i, v in kept.items() if i % KEPT_EVERY == 0 or i == index - 1}
            kept[index] = view
            corners.follow(view)
            for route, leg in zip(routes, legs, strict=True):
                found = route.tracker.follow(view, places)
                leg.append(Step(route.tracker.motion, found))
            if corners.alive.sum() < ENOUGH:
                break
        if not kept:
            return
        poses, lens = solve_camera(corners.tracks(), routes[0].lens)
        for route in routes:
            route.lens = lens
        settled = (r.settle(leg, key, kept, poses) for r, leg in zip(routes, legs, strict=True))
        yield from zip(*settled, strict=True)


class Route:
    def __init__(self, first: Array, surface: Surface, focal: float) -> None:
        height, width = self.size = first.shape
        self.surface, self.tracker, self.start = surface, Tracker(first, surface.weights), np.eye(3)
        self.normal = None if surface.normal is None else surface.normal * [-1, 1, 1]
        focal *= max(self.size)
        self.lens = np.array([[focal, 0, width / 2 - 0.5], [0, focal, height / 2 - 0.5], [0, 0, 1]])

    def settle(
        self, leg: list[Step], key: Array, views: dict[int, Array], poses: list[Pose]
    ) -> list[Step]:
        """The leg's steps as tracked, or better ones. `views` has its last frame and a few more."""
        if self.normal is not None:
            if placed := self._placed(leg, key, views, poses):
                # Where the corners gave out, the track goes on from the last frame that they had.
                join = np.linalg.inv(leg[len(placed) - 1].motion) @ placed[-1].motion
                leg = placed + [Step(s.motion @ join, s.found) for s in leg[len(placed) :]]
                self.tracker.restart(views[len(leg) - 1], leg[-1].motion)
            # Directions along the plane move by its homography, whatever the camera's shift.
            turn = np.linalg.inv(self.lens) @ self._since_key(leg[-1]) @ self.lens
            self.normal = normalise(self.normal @ np.linalg.inv(turn))
        self.start = leg[-1].motion
        return leg

    def _placed(
        self, leg: list[Step], key: Array, views: dict[int, Array], poses: list[Pose]
    ) -> list[Step]:
        if not poses or self.normal is None:
            return []
        to_key, key = in_pixels(self.start, self.size), fine(key)
        weights, extent, own = (
            cv2.warpPerspective(
                resize(field.astype(np.float32), *self.size), to_key, self.size[::-1]
            )
            for field in self.surface[:3]
        )
        margin = disc(round(max(self.size) * MARGIN) or 1)
        # Each can mislead: by parallel things, by what stands in front, or by being blank.
        regions = (
            cv2.dilate(extent, margin),
            cv2.dilate(own, margin, iterations=2),
            cv2.erode(own, margin, iterations=6),
        )
        witnesses = [Marks(key, weights * region) for region in regions]
        if not (witnesses := [marks for marks in witnesses if len(marks.points)]):
            return []

        def telling(index: int) -> float:
            seen = witnesses[0].visible(self._since_key(leg[index]), self.size)
            return float(np.linalg.norm(poses[index].shift)) * seen**2

        best = max((index for index in views if index < len(poses)), key=telling)
        view = fine(views[best])
        plane = fit_plane(
            witnesses, view, self.lens, poses[best], self.normal, self.surface.squared
        )
        if plane is None:
            return []
        motions = [homography(self.lens, pose, plane) for pose in poses]
        # Only under the edit: further off, the extent may take in a parallel thing in front.
        under = weights > UNDER_EDIT * weights.max()
        beneath = Marks(key, under * cv2.erode(extent, margin, iterations=6))
        rivals = self._since_key(leg[best]), motions[best]
        tracked, solved = (beneath.likeness(view, motion) for motion in rivals)
        followed, aligned = (max(m.likeness(view, motion) for m in witnesses) for motion in rivals)
        needed = np.clip(followed, FAINTLY, ALIGNED)
        if aligned < needed or tracked > max(OWN_MARKS, solved + CLEARLY):
            return []
        return [Step(in_fractions(motion @ to_key, self.size), True) for motion in motions]

    def _since_key(self, step: Step) -> Array:
        return in_pixels(step.motion @ np.linalg.inv(self.start), self.size)
