"""Average precision at telling smooth shading, on Shading Annotations in the Wild.

This is Li and Snavely's protocol (2018), which the two papers use, not Kovacs et al.'s own.
"""

import cv2
import numpy as np

from unshade.core.arrays import Array

THRESHOLDS = np.log(np.concatenate([np.linspace(1.001, 1.5, 200), np.linspace(1.501, 64, 200)]))
SMOOTH = 2  # 0 is a change of depth or normal, and 1 a shadow's edge
CLASS_WEIGHTS = np.array([1, 1, 2])


def confusion(shading: Array, labels: Array, photo: Array | None = None) -> Array:
    """Counts [threshold, label, predicted smooth]. They add up over images.

    `shading` is linear [H, W]. With the sRGB `photo` [H, W], smooth regions count by their texture,
    for AP(c).
    """
    slope = _slope(np.log(np.maximum(shading, 1e-4)))
    steepest = cv2.dilate(slope, np.ones((10, 10), np.uint8))
    weights = np.ones(labels.shape)
    if photo is not None:
        _, regions = cv2.connectedComponents((labels == SMOOTH).astype(np.uint8), connectivity=4)
        index = regions.astype(np.intp).ravel()
        texture = np.bincount(index, _slope(photo).ravel()) / np.maximum(np.bincount(index), 1)
        weights = np.where(labels == SMOOTH, texture[index].reshape(labels.shape), 1)
    table = np.zeros((len(THRESHOLDS), 3, 2))
    for label in range(3):
        own = labels == label
        first = np.searchsorted(THRESHOLDS, (slope if label == SMOOTH else steepest)[own], "right")
        smooth = np.bincount(first, weights[own], len(THRESHOLDS) + 1).cumsum()
        table[:, label] = np.column_stack([smooth[-1] - smooth[:-1], smooth[:-1]])
    return np.floor(table)  # as the reference code does


def average_precision(table: Array) -> float:
    balanced = table * CLASS_WEIGHTS[:, None] / (table.sum(axis=2, keepdims=True) + 1e-5)
    found = balanced[:, SMOOTH, 1]
    precision = found / (balanced[..., 1].sum(axis=1) + 1e-5)
    recall = found / (balanced[:, SMOOTH].sum(axis=1) + 1e-5)
    return float(np.trapezoid([precision[0], *precision, 0.5], [0, *recall, 1]))


def _slope(grey: Array) -> Array:
    across, down = (
        cv2.Sobel(grey.astype(np.float64), -1, 1 - axis, axis, borderType=cv2.BORDER_REFLECT)
        for axis in (0, 1)
    )
    return np.hypot(across, down)
