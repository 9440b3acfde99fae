"""Generated textures: the prints, paintings, tiles and boards that scanned materials lack.

Each is uint8 sRGB [SIDE, SIDE, 3].
"""

import string

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform, smooth_noise
from unshade.core.colour import linear_to_srgb, quantise
from unshade.datasets.palette import surface_colour
from unshade.datasets.views import Surface

SIDE = 256


def _inks(rng: np.random.Generator, count: int, surface: Surface = Surface.FABRIC) -> Array:
    return np.array([surface_colour(rng, surface) for _ in range(count)])


def _encoded(linear: Array) -> Array:
    return quantise(linear_to_srgb(linear), np.uint8)


def painting(rng: np.random.Generator) -> Array:
    """Strokes and discs of every size, with soft shading of their own that is no light."""
    inks, canvas = (
        _encoded(_inks(rng, int(rng.integers(3, 12)))),
        np.zeros((SIDE, SIDE, 3), np.uint8),
    )
    canvas[:] = inks[0]
    for radius in np.sort(3 / rng.uniform(0.03, 1, int(log_uniform(rng, 8, 250))))[::-1]:
        start = rng.integers(SIDE, size=2)
        end = start + rng.normal(0, rng.choice([0, 3]) * radius, 2).astype(int)
        ink = rng.choice(inks) * rng.uniform(0.75, 1)
        cv2.line(canvas, start.tolist(), end.tolist(), ink.tolist(), int(radius), cv2.LINE_AA)
    wash = np.exp(rng.uniform(0, 0.25) * smooth_noise(rng, (SIDE, SIDE), (6, 6)))[..., None]
    return quantise(
        cv2.GaussianBlur(canvas, (0, 0), log_uniform(rng, 0.3, 3)) * wash / 255, np.uint8
    )


def _laid(rng: np.random.Generator, rows: int, columns: int, joint: int) -> tuple[Array, Array]:
    """For each pixel, a normal draw that its piece shares, and whether it lies in a joint."""
    y, x = np.indices((SIDE, SIDE))
    height, width = SIDE // rows, SIDE // columns
    bonds = [np.zeros(rows, int), np.arange(rows) * width // 2, rng.integers(SIDE, size=rows)]
    x = (x + bonds[2 if columns < 3 else rng.integers(2)][y // height]) % SIDE
    shades = rng.standard_normal((rows, columns), np.float32)[y // height, x // width]
    return shades[..., None], ((y % height < joint) | (x % width < joint))[..., None]


def tiles(rng: np.random.Generator) -> Array:
    rows = int(rng.choice([4, 8, 16]))
    shades, joints = _laid(
        rng, rows, max(4, rows // int(rng.integers(1, 3))), int(rng.integers(1, 3))
    )
    glaze, grout = _inks(rng, 2, Surface.PAINT if rng.random() < 0.6 else Surface.FABRIC)
    return _encoded(
        np.where(joints, 0.6 * grout, glaze * np.exp(shades * log_uniform(rng, 0.01, 0.3)))
    )


def boards(rng: np.random.Generator) -> Array:
    shades, joints = _laid(rng, int(rng.choice([8, 16])), int(rng.integers(1, 3)), 1)
    grain = sum(smooth_noise(rng, (SIDE, SIDE), cells) for cells in ((40, 4), (150, 12)))
    darkness = shades * rng.uniform(0.04, 0.3) + np.asarray(grain)[..., None] * rng.uniform(
        0.02, 0.12
    )
    darkness += joints * rng.uniform(0, 1)
    return _encoded(surface_colour(rng, Surface.WOOD) * np.exp(-darkness * [0.8, 1, 1.3]))


def pattern(rng: np.random.Generator) -> Array:
    inks = _inks(rng, int(rng.integers(2, 6)))
    design = rng.choice(np.array([_stripes, _checks, _motifs, _motifs, _blotches, _lettering]))(rng)
    return _encoded(inks)[design % len(inks)]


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


GENERATORS = {generate.__name__: generate for generate in (pattern, painting, tiles, boards)}
