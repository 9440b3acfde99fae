"""Lines up marks of one view with another, whatever the light does."""

import numpy as np

from unshade.core.arrays import Array
from unshade.core.filters import blur, slopes
from unshade.core.resample import size_within
from unshade.io.photo import Photo
from unshade.pipeline import shrink
from unshade.sequence import flow

PIXELS = 960 * 540
OUTLIER = 0.7  # pixels
FAINT, STRONG = 0.003, 0.03  # slopes of log brightness, per pixel


def view_of(photo: Photo) -> Array:
    """What tracking takes of a frame."""
    return blur(flow.detail(shrink(photo, size_within(photo.linear.shape, PIXELS))), 0.8)


def fine(view: Array) -> Array:
    """Broad detail would carry the glow of whatever stands in front onto the surface."""
    return view - blur(view, 2)


def strongest(view: Array, weights: Array, count: int) -> tuple[Array, ...]:
    """Rows and columns. By chance too, so that faint texture counts beside a few strong edges."""
    strength = np.minimum(np.hypot(*slopes(view)), STRONG)
    keys = strength * weights * np.random.default_rng(0).random(view.shape)
    best = np.argsort(-keys.ravel())[: min(count, np.count_nonzero(weights))]
    return np.unravel_index(best, view.shape)


def improved(
    guess: Array,  # [P] parameters, which `prior` [P, P] draws towards zero
    prior: Array,
    wanted: Array,  # [N] the marks' values
    found: Array,  # [N, 3] the other view's value and two slopes, where the guess puts them
    moves: Array,  # [2, N, P] pixels across and down for a unit of each parameter
    counted: Array | float = 1,
) -> Array:
    """One step of Gauss-Newton, with robust weights."""
    values, along_x, along_y = found.T
    steepness = np.hypot(along_x, along_y) + FAINT
    error = (wanted - values) / steepness  # about so many pixels
    jacobian = (along_x[:, None] * moves[0] + along_y[:, None] * moves[1]) / steepness[:, None]
    weighted = jacobian.T * (counted / (1 + (error / OUTLIER) ** 2) ** 2)
    return guess + np.linalg.solve(weighted @ jacobian + prior, weighted @ error - prior @ guess)
