"""Follows a flat surface from frame to frame.

Optical flow gives each step roughly. The surface is then aligned with a key frame, which is kept
as long as it can be, so that errors do not add up.
"""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.filters import slopes
from unshade.core.resample import resize
from unshade.sequence.aligning import fine, improved, strongest
from unshade.sequence.warps import mapped, sampled

SAMPLES = 6000
ROUNDS = 8
STIFFNESS = 0.002  # how firmly the flow's guess holds in directions that the surface leaves open
NEW_KEY_VISIBLE, NEW_KEY_ZOOM = 0.5, 1.35


class Tracker:
    """`motion` takes fractions of the first frame to fractions of the latest."""

    def __init__(self, view: Array, surface: Array) -> None:  # `surface` weighs pixels, at any size
        height, width = view.shape
        # The work is in pixels from the centre, over the width, where it is well conditioned.
        self.to_pixels = np.array(
            [[width, 0, width / 2 - 0.5], [0, width, height / 2 - 0.5], [0, 0, 1]]
        )
        self.to_fractions = np.array([[1, 0, 0.5], [0, width / height, 0.5], [0, 0, 1]])
        self.surface = resize(surface.astype(np.float32), height, width)
        self.first_to_key = self.key_to_now = np.eye(3)
        self._take_key(view)

    @property
    def motion(self) -> Array:
        total = self.to_fractions @ self.key_to_now @ self.first_to_key
        return total @ np.linalg.inv(self.to_fractions)

    def restart(self, view: Array, motion: Array) -> None:
        self.first_to_key = np.linalg.inv(self.to_fractions) @ motion @ self.to_fractions
        self.key_to_now = np.eye(3)
        self._take_key(view)

    def follow(self, view: Array, places: Array) -> bool:
        """`places` is the flow from the frame before. False if the surface is not to be seen."""
        before = mapped(self.key_to_now, self.points)
        if (step := self._step(before, places)) is None:
            return False
        self.key_to_now, likeness = self._aligned(step @ self.key_to_now, fine(view))
        now = mapped(self.key_to_now, self.points)
        zoom = now.std(axis=0) / (self.points.std(axis=0) + 1e-9)
        if (
            self._inside(now).mean() < NEW_KEY_VISIBLE
            or np.abs(np.log(zoom + 1e-9)).max() > np.log(NEW_KEY_ZOOM)
            or likeness < 0.5
        ):
            self.first_to_key, self.key_to_now = self.key_to_now @ self.first_to_key, np.eye(3)
            self._take_key(view)
        return likeness > 0.2

    def _take_key(self, view: Array) -> None:
        """The surface's strongest detail, or the whole picture's once the surface has left it."""
        moved = self.to_pixels @ self.first_to_key @ np.linalg.inv(self.to_pixels)
        inside = cv2.warpPerspective(self.surface, moved, view.shape[::-1])
        if inside.mean() < 0.002:
            inside[:] = 1
        view = fine(view)
        rows, columns = strongest(view, inside, SAMPLES)
        self.points = mapped(np.linalg.inv(self.to_pixels), np.column_stack([columns, rows]))
        self.values = view[rows, columns]

    def _inside(self, points: Array) -> Array:
        pixels = mapped(self.to_pixels, points)
        return ((pixels > 1) & (pixels < np.array(self.surface.shape[::-1]) - 2)).all(axis=1)

    def _sample(self, image: Array, points: Array) -> Array:
        return sampled(image, mapped(self.to_pixels, points))

    def _step(self, points: Array, places: Array) -> Array | None:
        points = points[self._inside(points)][::4]
        if len(points) < 8:
            return None
        moved = mapped(np.linalg.inv(self.to_pixels), self._sample(places, points))
        return cv2.findHomography(points, moved, cv2.LMEDS)[0]

    def _aligned(self, guess: Array, view: Array) -> tuple[Array, float]:
        """Also returns the correlation with the key frame."""
        layers, width = np.dstack([view, *slopes(view)]), view.shape[1]
        change = np.zeros(8)
        x, y = mapped(guess, self.points).T
        one, zero = np.ones_like(x), np.zeros_like(x)
        across = np.column_stack([x, y, one, zero, zero, zero, -x * x, -x * y]) * width
        down = np.column_stack([zero, zero, zero, x, y, one, -x * y, -y * y]) * width
        prior = STIFFNESS * (across.T @ across + down.T @ down) + 1e-6 * np.eye(8)
        moves = np.array([across, down])
        for _ in range(ROUNDS):
            now = mapped(_homography(change) @ guess, self.points)
            found = self._sample(layers, now)
            change = improved(change, prior, self.values, found, moves, self._inside(now))
        a, b = (np.tanh(10 * v[self._inside(now)]) for v in (self.values, found[:, 0]))
        return _homography(change) @ guess, float(a @ b / (np.sqrt((a @ a) * (b @ b)) + 1e-9))


def _homography(change: Array) -> Array:
    return np.eye(3) + np.append(change, 0).reshape(3, 3)
