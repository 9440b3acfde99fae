"""Changing an image's size."""

import math

import cv2
import numpy as np

from unshade.core.arrays import Array


def resize(image: Array, height: int, width: int) -> Array:  # [H, W] or [H, W, C], C > 1
    """Averages areas when shrinking and interpolates linearly when enlarging."""
    # In two steps, because OpenCV averages only if neither side grows.
    shrunk = min(height, image.shape[0]), min(width, image.shape[1])
    for size, method in ((shrunk, cv2.INTER_AREA), ((height, width), cv2.INTER_LINEAR)):
        if image.shape[:2] != size:
            image = cv2.resize(image, size[::-1], interpolation=method)
    return image


def size_within(shape: tuple[int, ...], pixels: int) -> tuple[int, int]:
    """The height and width of that shape, shrunk if need be to about so many pixels."""
    zoom = min(1, (pixels / (shape[0] * shape[1])) ** 0.5)
    return max(1, round(shape[0] * zoom)), max(1, round(shape[1] * zoom))


def enlarged_rows(field: Array, rows: slice, height: int, width: int) -> Array:
    """Those rows of `field` as bilinear enlargement to height x width would give them."""
    if field.shape[:2] == (height, width):
        return field[rows]
    band = between_rows(field, rows, height)
    return cv2.resize(band, (width, len(band)), interpolation=cv2.INTER_LINEAR)


def between_rows(field: Array, rows: slice, height: int) -> Array:  # [h, ...] -> [rows, ...]
    """The same, down the first axis only."""
    source = ((np.arange(rows.start, rows.stop) + 0.5) * len(field) / height - 0.5).clip(
        0, len(field) - 1
    )
    above = source.astype(int)
    share = (source - above).astype(np.float32).reshape(-1, *[1] * (field.ndim - 1))
    return field[above] * (1 - share) + field[np.minimum(above + 1, len(field) - 1)] * share


def size_in_multiples(height: int, width: int, longer: int, multiple: int) -> tuple[int, int]:
    """With that longer side, then each side stretched up to a multiple; never padded."""
    rows, columns = (
        math.ceil(side * longer / (multiple * max(height, width))) for side in (height, width)
    )
    return multiple * rows, multiple * columns
