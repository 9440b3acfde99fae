"""Changing an image's size."""

import cv2

from unshade.core.arrays import Array


def resize(image: Array, height: int, width: int) -> Array:  # [H, W] or [H, W, C], C > 1
    """Averages areas when shrinking and interpolates linearly when enlarging."""
    # In two steps, because OpenCV averages only if neither side grows.
    shrunk = min(height, image.shape[0]), min(width, image.shape[1])
    for size, method in ((shrunk, cv2.INTER_AREA), ((height, width), cv2.INTER_LINEAR)):
        if image.shape[:2] != size:
            image = cv2.resize(image, size[::-1], interpolation=method)
    return image
