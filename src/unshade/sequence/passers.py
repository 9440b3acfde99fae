"""Finds what is passing through a fixed camera's frame, as against a change of light."""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.edit.filters import blur, disc

# What a model gets wrong under another light stays below these: log brightness, log colour
# difference, and the distance between unit normals.
BRIGHTNESS, COLOUR, FACING = 0.8, 0.45, 0.7
FRINGE = 0.5  # of those limits, for the pixels that adjoin a passer
SMALLEST = 60  # pixels


def in_front(change: Array, normals: Array, usual_normals: Array, trust: Array) -> Array | None:
    """Its cover [h, w], given the frame's change in log albedo [h, w, 3]. None if there is none."""
    change, summed = blur(change, 1), np.ones((1, 3))
    brightness = cv2.transform(change, summed / 3)
    colour = cv2.transform((change - cv2.merge([brightness] * 3)) ** 2, summed)
    facing = cv2.transform(blur(normals - usual_normals, 1) ** 2, summed)
    oddness = np.sqrt((brightness / BRIGHTNESS) ** 2 + colour / COLOUR**2 + facing / FACING**2)
    oddness *= (trust / 0.3).clip(0, 1)

    odd = cv2.morphologyEx((oddness > FRINGE).astype(np.uint8), cv2.MORPH_OPEN, disc(2))
    count, labels = cv2.connectedComponents(odd)
    areas = np.bincount(labels.ravel(), minlength=count)
    sure = np.bincount(labels[oddness > 1], minlength=count)
    passers = (sure > SMALLEST) & (sure > 0.4 * areas)
    passers[0] = False
    if not passers.any():
        return None
    return blur(
        cv2.morphologyEx(
            passers.take(labels.astype(np.intp)).astype(np.float32), cv2.MORPH_CLOSE, disc(4)
        ),
        0.7,
    )
