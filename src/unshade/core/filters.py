"""Small image filters that the analyses share."""

import cv2
import numpy as np

from unshade.core.arrays import Array


def disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def slopes(values: Array) -> list[Array]:
    """The change per pixel, across and then down."""
    return [cv2.Sobel(values, -1, 1 - axis, axis, scale=1 / 8) for axis in (0, 1)]


def blur(values: Array, sigma: float) -> Array:
    """Gaussian. Wide ones are two box filters, whose cost does not grow with the width."""
    if sigma < 3:
        return cv2.GaussianBlur(values, (0, 0), sigma)
    box = (2 * round(1.22 * sigma) + 1,) * 2
    return cv2.blur(cv2.blur(values, box), box)


def blur_within(values: Array, weights: Array, sigma: float) -> Array:  # [h, w, ...], [h, w]
    """The local mean of what the weights cover, continued a little way beyond it."""
    weights = weights + np.float32(1e-5)
    total = blur(weights, sigma)
    if values.ndim == 3:  # several times faster than broadcasting
        weights, total = (cv2.merge([plane] * values.shape[2]) for plane in (weights, total))
    return blur(values * weights, sigma) / total
