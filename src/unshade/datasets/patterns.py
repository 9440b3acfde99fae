"""Printed patterns: the stripes, checks, motifs and lettering that scanned materials lack."""

import string

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import smooth_noise
from unshade.core.colour import linear_to_srgb, quantise
from unshade.datasets.palette import surface_colour
from unshade.datasets.views import Surface

SIDE = 256


def random_pattern(rng: np.random.Generator) -> Array:  # [SIDE, SIDE, 3] uint8 sRGB
    inks = np.array([surface_colour(rng, Surface.FABRIC) for _ in range(rng.integers(2, 6))])
    design = rng.choice(np.array([_stripes, _checks, _motifs, _motifs, _blotches, _lettering]))(rng)
    return quantise(linear_to_srgb(inks), np.uint8)[design % len(inks)]


def _bands(rng: np.random.Generator) -> Array:
    if rng.random() < 0.5:
        return np.arange(SIDE) // rng.choice([8, 16, 32, 64]) % 2
    return np.searchsorted(np.sort(rng.integers(SIDE, size=rng.integers(2, 14))), np.arange(SIDE))


def _stripes(rng: np.random.Generator) -> Array:
    y, x = np.indices((SIDE, SIDE))
    zigzag = np.abs(y % 64 - 32)
    return _bands(rng)[[x, y, x + y, x + zigzag][rng.integers(4)] % SIDE]


def _checks(rng: np.random.Generator) -> Array:
    bands = _bands(rng)
    return bands[:, None] + bands


def _motifs(rng: np.random.Generator) -> Array:
    """A small drawing, mirrored and repeated like wallpaper."""
    side = int(rng.choice([16, 32, 64, 128]))
    cell = np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(1, 6)):
        ink, points = int(rng.integers(1, 5)), rng.integers(0, side + 1, (3, 2)).astype(np.int32)
        if rng.random() < 0.5:
            thickness = int(rng.choice([-1, 2, 4]))
            cv2.circle(
                cell, points[0].tolist(), int(side * rng.uniform(0.1, 0.7)), (ink,), thickness
            )
        else:
            cv2.fillPoly(cell, [points], (ink,))
    return np.pad(cell, (0, SIDE - side), mode="symmetric")


def _blotches(rng: np.random.Generator) -> Array:
    cells = int(rng.integers(3, 24))
    return (np.abs(smooth_noise(rng, (SIDE, SIDE), (cells, cells))) * rng.uniform(1, 2)).astype(int)


def _lettering(rng: np.random.Generator) -> Array:
    page, scale = np.zeros((SIDE, SIDE), np.uint8), rng.uniform(0.5, 2.2)
    for baseline in range(int(28 * scale), SIDE, int(36 * scale)):
        words = "".join(rng.choice(list(string.ascii_letters + string.digits + " " * 12), 30))
        cv2.putText(page, words, (2, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,), 2)
    return page // 128
