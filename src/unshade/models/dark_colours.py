"""Gives back the colour that a network loses in shadows, where its log's floor greys the photo."""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import LOG_FLOOR

NOISE_FLOOR = 3e-4  # one 8-bit step
NOISE_RADIUS = 1.5  # pixels
NEARLY_GREY = 0.02  # in log units; two layers that are both greyer share a colour evenly


def restore_dark_colours(image: Array, albedo: Array, shading: Array) -> tuple[Array, Array]:
    """All linear [H, W, 3]. The colour goes to the layer that leans its way already.

    So a red seat stays red in the dark, and a white wall under a red lamp stays white.
    """
    smooth = cv2.GaussianBlur(image, (0, 0), NOISE_RADIUS)
    lost = _shortfall((smooth + NOISE_FLOOR) / (smooth + LOG_FLOOR))
    paint, light = (_shortfall(layer) + NEARLY_GREY for layer in (albedo, shading))
    from_paint = lost * paint / (paint + light)
    return albedo * np.exp(-from_paint), shading * np.exp(from_paint - lost)


def _shortfall(colour: Array) -> Array:
    """How far each channel is below the strongest, in log units."""
    logs = np.log(colour + 1e-9)
    strongest = np.maximum(np.maximum(logs[..., 0], logs[..., 1]), logs[..., 2])
    return cv2.merge([strongest] * 3) - logs
