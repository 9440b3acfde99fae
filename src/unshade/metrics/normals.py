"""Angular errors of normals, pooled over the pixels of any number of images."""

import numpy as np

from unshade.core.arrays import Array
from unshade.core.geometry import normalise

BINS_PER_DEGREE = 200
THRESHOLDS = (11.25, 22.5, 30)


def angles(predicted: Array, truth: Array) -> Array:  # [..., 3] of any length -> [...] degrees
    cosine = (normalise(predicted.astype(np.float64)) * normalise(truth.astype(np.float64))).sum(-1)
    return np.degrees(np.arccos(cosine.clip(-1, 1)))


class AnglePool:
    """Holds a histogram, not the angles, so that its size does not grow with the data set."""

    def __init__(self) -> None:
        self.counts = np.zeros(180 * BINS_PER_DEGREE + 1, np.int64)
        self.total = self.total_squared = 0.0

    def add(self, degrees: Array) -> None:
        self.counts += np.bincount(
            (degrees.ravel() * BINS_PER_DEGREE).astype(int), minlength=len(self.counts)
        )
        self.total += float(degrees.sum())
        self.total_squared += float(np.square(degrees).sum())

    def summary(self) -> dict[str, float]:
        """Empty without any angle. The median is the lower middle value, to 0.005 degrees."""
        below = self.counts.cumsum()
        if not (count := int(below[-1])):
            return {}
        return {
            "normal_mean": self.total / count,
            "normal_median": float(np.searchsorted(below, count / 2)) / BINS_PER_DEGREE,
            "normal_rmse": (self.total_squared / count) ** 0.5,
        } | {
            f"normal_within_{t}": float(below[round(t * BINS_PER_DEGREE) - 1]) / count
            for t in THRESHOLDS
        }
