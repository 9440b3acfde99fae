"""Finds what is passing through a fixed camera's frame, as against a change of light."""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.filters import blur, disc, slopes

# What a model gets wrong under another light mostly stays below these: log brightness, log colour
# difference, and the distance between unit normals.
BRIGHTNESS, COLOUR, FACING = 0.8, 0.45, 0.7
FRINGE = 0.5  # of those limits, for the pixels that adjoin a passer
SMALLEST, SPECK = 60, 10  # pixels of a passer, and of a new edge that is only noise
EDGE = 0.06  # in log units a pixel
SUM = np.ones((1, 3))


def edge_strength(linear: Array) -> Array:  # [h, w, 3] with white at 1 -> [h, w]
    log = np.log(linear.clip(0) + 0.02)
    across, down = slopes(log)
    return np.sqrt(cv2.transform(across * across + down * down, SUM / 3))


def oddness(albedo_change: Array, normal_change: Array) -> Array:  # [h, w, 3] -> [h, w]
    """Above 1 where a frame's own layers are too unlike the shared ones. The albedo is in logs."""
    change = blur(albedo_change, 1)
    brightness = cv2.transform(change, SUM / 3)
    colour = cv2.transform((change - cv2.merge([brightness] * 3)) ** 2, SUM)
    facing = cv2.transform(blur(normal_change, 1) ** 2, SUM)
    return np.sqrt((brightness / BRIGHTNESS) ** 2 + colour / COLOUR**2 + facing / FACING**2)


def _new(edges: Array, usual_edges: Array) -> Array:
    return (edges > EDGE + 1.5 * usual_edges).astype(np.uint8)


def has_new_outline(edges: Array, usual_edges: Array) -> bool:
    """If not, nothing is passing, whatever a model would make of the frame."""
    stats = cv2.connectedComponentsWithStats(_new(edges, usual_edges))[2]
    return bool((stats[1:, cv2.CC_STAT_AREA] > SPECK).any())


def in_front(odd: Array, edges: Array, usual_edges: Array) -> Array | None:
    """The cover [h, w] of odd regions whose outline the scene does not usually have, if any."""
    regions = cv2.morphologyEx((odd > FRINGE).astype(np.uint8), cv2.MORPH_OPEN, disc(2))
    count, found = cv2.connectedComponents(regions)
    labels = found.astype(np.intp)
    outline = regions > cv2.erode(regions, disc(1))
    new = cv2.dilate(_new(edges, usual_edges), disc(3)) > 0
    area, sure, around, newly = (
        np.bincount(labels[where], minlength=count)
        for where in (regions > 0, (regions > 0) & (odd > 1), outline, outline & new)
    )
    passers = (sure > SMALLEST) & (sure > 0.4 * area) & (newly > 0.5 * around)
    if not passers.any():
        return None
    return blur(cv2.morphologyEx(passers[labels].astype(np.float32), cv2.MORPH_CLOSE, disc(4)), 0.7)
