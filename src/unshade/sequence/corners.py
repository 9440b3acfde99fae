"""Follows corners without drift, by aligning each with its patch of the first view."""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.filters import slopes
from unshade.sequence.flow import as_bytes
from unshade.sequence.warps import sampled

MOST, RADIUS, ROUNDS = 2000, 5, 3
FAINTEST = 0.005  # of the strongest corner; faint texture often slides less than crossing edges
ALIKE = 0.85  # the correlation below which a patch is hidden, or never was one surface
DAMPING = 0.05
_ACROSS, _DOWN = (axis.ravel() for axis in np.meshgrid(*[np.arange(-RADIUS, RADIUS + 1)] * 2))
PATCH = np.array([_ACROSS / RADIUS, _DOWN / RADIUS, np.ones_like(_ACROSS)], np.float32)  # [3, P]


class Corners:
    def __init__(self, view: Array) -> None:
        self.latest = as_bytes(view)
        found = cv2.goodFeaturesToTrack(self.latest, MOST, FAINTEST, max(view.shape) / 80)
        start = np.zeros((0, 2), np.float32) if found is None else found.reshape(-1, 2)
        # From a patch's own coordinates to pixels, [N, 2, 3].
        self.warps = np.dstack([np.tile(RADIUS * np.eye(2, dtype="f"), (len(start), 1, 1)), start])
        start_inside = _inside(self.warps, view)
        self.warps = self.warps[start_inside]
        self.places, self.alive = [start[start_inside]], np.ones(len(self.warps), bool)
        if not self.alive.any():
            return
        self.patches, contrast = _standard(_sampled(view, self.warps))
        across, down = (_sampled(slope, self.warps) / contrast for slope in slopes(view))
        steepest = np.concatenate([slope[:, None] * PATCH for slope in (across, down)], axis=1)
        steepest -= steepest.mean(axis=2, keepdims=True)
        curvature = steepest @ steepest.mT
        curvature += DAMPING * curvature.trace(0, 1, 2)[:, None, None] * np.eye(6, dtype="f") / 6
        self.solvers = np.linalg.pinv(curvature, hermitian=True) @ steepest  # [N, 6, P]

    def follow(self, view: Array) -> None:
        before, self.latest = self.latest, as_bytes(view)
        if (alive := np.flatnonzero(self.alive)).size:
            warps, patches = self.warps[alive], self.patches[alive]
            start = warps[..., 2].copy()
            warps[..., 2] = cv2.calcOpticalFlowPyrLK(
                before, self.latest, start, start.copy(), winSize=(11, 11)
            )[0]
            for _ in range(ROUNDS):
                error = _standard(_sampled(view, warps))[0] - patches
                step = (self.solvers[alive] @ error[..., None]).reshape(-1, 2, 3)
                warps -= warps[..., :2] @ step / RADIUS
            alike = (_standard(_sampled(view, warps))[0] * patches).sum(axis=1) > ALIKE
            stretch = np.linalg.svd(warps[..., :2] / RADIUS, compute_uv=False)
            plausible = (stretch[:, 0] < 2) & (stretch[:, 1] > 0.5)
            self.warps[alive], self.alive[alive] = warps, alike & plausible & _inside(warps, view)
        self.places.append(np.where(self.alive[:, None], self.warps[..., 2], np.nan))

    def tracks(self) -> Array:  # [views, N, 2], NaN once a corner is lost
        return np.array(self.places, float)


def _sampled(image: Array, warps: Array) -> Array:  # -> [N, P]
    return sampled(image, (warps @ PATCH).mT)


def _standard(patches: Array) -> tuple[Array, Array]:
    centred = patches - patches.mean(axis=1, keepdims=True)
    contrast = np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
    return centred / contrast, contrast


def _inside(warps: Array, view: Array) -> Array:
    centres = warps[..., 2]
    return ((centres > RADIUS) & (centres < np.array(view.shape[::-1]) - RADIUS)).all(axis=1)
