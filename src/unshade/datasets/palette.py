"""Random linear colours for surfaces and lights, about as common as they are in homes."""

import colorsys

import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import choose, log_uniform
from unshade.core.colour import kelvin_to_rgb, luminance, srgb_to_linear
from unshade.datasets.views import Surface

# Ranges of hue, saturation and value in sRGB.
FAMILIES = {
    "white": ((0.05, 0.2), (0, 0.04), (0.8, 0.96)),
    "cream": ((0.06, 0.15), (0.05, 0.28), (0.7, 0.95)),
    "grey": ((0, 1), (0, 0.08), (0.35, 0.8)),
    "black": ((0, 1), (0, 0.2), (0.12, 0.35)),
    "pastel": ((0, 1), (0.08, 0.35), (0.55, 0.93)),
    "deep": ((0, 1), (0.3, 0.95), (0.25, 0.6)),
    "vivid": ((0, 1), (0.55, 1), (0.55, 0.95)),
    "wood": ((0.045, 0.11), (0.3, 0.75), (0.3, 0.88)),
    "green": ((0.18, 0.38), (0.35, 0.8), (0.25, 0.65)),
}
ANYTHING = {
    "white": 4, "cream": 2, "grey": 2, "black": 2, "pastel": 2, "deep": 1.5, "vivid": 2, "wood": 3,
}  # fmt: skip
FAMILY_ODDS: dict[Surface, dict[str, float]] = {
    Surface.BACKDROP: {"white": 1},
    Surface.GLOW: {"white": 3, "cream": 1},
    Surface.WALL: {
        "white": 9, "cream": 3, "grey": 2, "pastel": 3, "black": 0.7, "deep": 1, "vivid": 0.6,
        "wood": 1.5,
    },
    Surface.CEILING: {"white": 12, "cream": 1.5, "wood": 1, "grey": 1, "pastel": 0.5},
    Surface.FLOOR: {
        "wood": 8, "grey": 3, "cream": 2, "white": 2, "black": 0.7, "deep": 0.7, "pastel": 0.7,
    },
    Surface.GROUND: {"grey": 5, "green": 3, "cream": 1, "wood": 2, "black": 1, "white": 1},
    Surface.PAINT: {"white": 10, "cream": 1.5, "grey": 2, "black": 1.5, "pastel": 1, "deep": 1},
    Surface.WOOD: {"wood": 6, "black": 1},
    Surface.FABRIC: ANYTHING | {"wood": 1, "white": 5},
    Surface.LEAF: {"green": 12, "vivid": 1},
}  # fmt: skip


def surface_colour(rng: np.random.Generator, surface: Surface) -> Array:
    family = FAMILIES[choose(rng, FAMILY_ODDS.get(surface, ANYTHING))]
    encoded = colorsys.hsv_to_rgb(*(rng.uniform(*span) for span in family))
    return srgb_to_linear(np.array(encoded, np.float32))


def light_colour(rng: np.random.Generator, kelvin: tuple[float, float], vivid: float) -> Array:
    """Luminance 1: a black body in that range or, with odds `vivid`, a coloured light."""
    if rng.random() >= vivid:
        colour = kelvin_to_rgb(log_uniform(rng, *kelvin))
        colour[1] *= rng.normal(1.05, 0.03)  # daylight and most lamps are a little greener
    else:
        colour = np.array(colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.25, 0.92), 1), np.float32)
    return colour / luminance(colour)
