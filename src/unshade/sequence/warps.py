"""Homographies, and reading a picture where they lead."""

import cv2
import numpy as np

from unshade.core.arrays import Array


def mapped(homography: Array, points: Array) -> Array:  # [N, 2]
    return cv2.perspectiveTransform(points[None].astype(np.float64), homography)[0]


def sampled(image: Array, places: Array) -> Array:  # x and y [..., 2] -> [...] or [..., C]
    at = np.ascontiguousarray(places, np.float32)
    grid = at if at.ndim == 3 else at[None]
    values = cv2.remap(image, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values if at.ndim == 3 else values[0]


def in_pixels(motion: Array, size: tuple[int, ...]) -> Array:
    """A homography between fractions of the picture, as one between its pixels."""
    return _to_pixels(size) @ motion @ np.linalg.inv(_to_pixels(size))


def in_fractions(motion: Array, size: tuple[int, ...]) -> Array:
    return np.linalg.inv(_to_pixels(size)) @ motion @ _to_pixels(size)


def _to_pixels(size: tuple[int, ...]) -> Array:
    return np.array([[size[1], 0, -0.5], [0, size[0], -0.5], [0, 0, 1]])
