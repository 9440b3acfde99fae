"""Per-pixel work on large images, a cache-sized band of rows at a time and on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numpy.typing import DTypeLike

from unshade.core.arrays import Array

BAND_PIXELS = 32_768


def for_each_band(height: int, width: int, work: Callable[[slice], None]) -> None:
    rows = max(1, BAND_PIXELS // max(width, 2))  # OpenCV remaps under 32,767 rows
    bands = [slice(top, min(top + rows, height)) for top in range(0, height, rows)]
    # Unlike os.cpu_count, this heeds a container's quota and the cores that a job was given.
    with ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), 8)) as pool:
        list(pool.map(work, bands))


def map_bands(
    shape: tuple[int, ...], dtype: DTypeLike, values: Callable[[slice], Array]
) -> Array:  # [H, W, ...]
    """A new array, each band of which is `values(rows)`."""
    result = np.empty(shape, dtype)
    for_each_band(shape[0], shape[1], lambda rows: np.copyto(result[rows], values(rows)))
    return result
