"""Seeded draws that scene building and augmentation share."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from unshade.core.arrays import Array


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick[T](rng: np.random.Generator, options: Sequence[T]) -> T:
    """`rng.choice` would turn an enum into a NumPy integer."""
    return options[int(rng.integers(len(options)))]


def choose[T](rng: np.random.Generator, weights: Mapping[T, float]) -> T:
    bounds = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(bounds, rng.random() * bounds[-1], side="right"))]


def smooth_noise(rng: np.random.Generator, shape: tuple[int, int], cells: tuple[int, int]) -> Array:
    """A float32 field of about unit spread, with `cells` bumps down and across."""
    coarse = rng.standard_normal(cells, np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)
