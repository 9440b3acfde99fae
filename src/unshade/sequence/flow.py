"""Optical flow between frames whose light may differ."""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.filters import blur
from unshade.sequence.matching import log_grey

SMALLEST = 32  # OpenCV's flow needs a few patches each way


def detail(linear: Array) -> Array:  # [h, w, 3] -> [h, w]
    """Log brightness less its local mean: what exposure and broad light leave alone."""
    grey = log_grey(linear)
    return grey - blur(grey, 8)


def as_bytes(detail: Array) -> Array:
    """Faint detail gets most of the range, or plain walls would have nothing to follow."""
    return (128 + 127 * np.tanh(3 * detail)).astype(np.uint8)


def places(here: Array, there: Array) -> Array:  # two results of `detail` -> [h, w, 2]
    """The x and y in `there` of each pixel of `here`."""
    height, width = here.shape
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    if min(height, width) < SMALLEST:
        return grid
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(1)
    return grid + flow.calc(as_bytes(here), as_bytes(there), None)  # type: ignore[call-overload]
