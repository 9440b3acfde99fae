"""Shadows of things out of sight, such as leaves, blinds and glazing bars."""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform, smooth_noise
from unshade.datasets.views import View

SIDE = 192


def dapple(view: View, rng: np.random.Generator) -> Array:  # [H, W] the share of light let through
    """A screen's shadow, thrown along one direction so that it bends over what it falls on."""
    depth = view.depth.astype(np.float32)
    height, width = depth.shape
    x, y = ((np.arange(n, dtype=np.float32) - n / 2) / view.focal for n in (width, height))
    pixels_per_metre = SIDE * log_uniform(rng, 0.7, 3) / (np.median(depth[::8, ::8]) + 0.5)
    axes = np.linalg.qr(rng.normal(0, [1, 1, 0.6], (2, 3)).T)[0].T * pixels_per_metre
    u, v = (depth * (a * x + (b * y + c)[:, None]) for a, b, c in axes.astype(np.float32))
    through = shadow_of_screen(u, v, rng)
    return through + (1 - through) * np.float32(log_uniform(rng, 0.05, 0.5))


def shadow_of_screen(u: Array, v: Array, rng: np.random.Generator) -> Array:
    """The share of light that passes a random screen, at those of its pixels."""
    return cv2.remap(_screen(rng), u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _screen(rng: np.random.Generator) -> Array:
    def noise(cells: int) -> Array:
        return smooth_noise(rng, (SIDE, SIDE), (cells, cells))

    def bars() -> Array:
        return np.arange(SIDE) / log_uniform(rng, 6, 60) % 1 > rng.uniform(0.1, 0.5)

    luck = rng.random()
    if luck < 0.5:
        gaps = noise(3) + noise(int(rng.integers(8, 40))) > rng.normal(0, 0.5)
    else:
        opening = np.arange(SIDE) < rng.uniform(0.4, 1, (2, 1)) * SIDE
        gaps = np.outer(bars() & opening[0], (bars() if luck < 0.75 else True) & opening[1])
    return cv2.GaussianBlur(gaps.astype(np.float32), (0, 0), log_uniform(rng, 0.7, 3))
