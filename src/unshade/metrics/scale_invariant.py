"""Squared errors that forgive one gain for all channels. Masks have the images' own shape."""

import cv2
import numpy as np

from unshade.core.arrays import Array

SMALLEST_ENERGY = 1e-5


def mse(predicted: Array, truth: Array, mask: Array) -> float:  # [H, W, C]
    """The mean squared error after the best gain for the whole image."""
    error, weight, _ = _window_errors(
        predicted, truth, mask, max(truth.shape[:2]), np.zeros(1, int), np.zeros(1, int)
    )
    return float(error[0, 0] / max(weight[0, 0], 1e-6))


def lmse(predicted: Array, truth: Array, mask: Array) -> float:
    """The mean of `mse` over half-overlapping windows a tenth of the image long."""
    size = max(1, int(0.1 * max(truth.shape[:2]) + 0.5))
    stride = int(size / 2 + 0.5)
    tops, lefts = (np.arange(0, max(side - stride, 0) + 1, stride) for side in truth.shape[:2])
    error, weight, _ = _window_errors(predicted, truth, mask, size, tops, lefts)
    return float(np.mean(error / np.maximum(weight, 1e-6)))


def reconstruction_mse(albedo: Array, shading: Array, photo: Array, mask: Array) -> float:
    return mse(albedo * shading, photo, mask * (photo.max(axis=2, keepdims=True) < 0.99))


def best_gain(predicted: Array, truth: Array, mask: Array) -> float:
    energy = np.sum(mask * predicted * predicted, dtype=np.float64)
    shared = np.sum(mask * predicted * truth, dtype=np.float64)
    return float(shared / energy) if energy > SMALLEST_ENERGY else 0


def dssim(predicted: Array, truth: Array, mask: Array) -> float:
    """Structural dissimilarity at `mse`'s gain. Masked pixels are zero in both, and count."""
    x, y = (np.multiply(mask, image, dtype=np.float64) for image in (predicted, truth))
    x *= best_gain(predicted, truth, mask)
    mean_x, mean_y, xx, yy, xy = (
        cv2.GaussianBlur(values, (11, 11), 1.5)[5:-5, 5:-5]
        for values in (x, y, x * x, y * y, x * y)
    )
    means, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    alike = (2 * means + 0.01**2) * (2 * (xy - means) + 0.03**2)
    ssim = alike / ((squares + 0.01**2) * (xx + yy - squares + 0.03**2) + 1e-12)
    return float(((1 - ssim) / 2).clip(0, 1).mean())


def grosse_lmse(predicted: Array, truth: Array, mask: Array) -> float:
    """Grosse et al.'s measure for MIT Intrinsic: grey, 20-pixel windows, relative to the truth."""
    predicted, truth, mask = (x.mean(axis=2, keepdims=True) for x in (predicted, truth, mask))
    tops, lefts = (np.arange(0, max(side - 20, 0) + 1, 10) for side in truth.shape[:2])
    error, _, energy = _window_errors(predicted, truth, mask, 20, tops, lefts)
    return float(error.sum() / max(energy.sum(), 1e-12))


def _window_errors(
    predicted: Array, truth: Array, mask: Array, size: int, tops: Array, lefts: Array
) -> tuple[Array, Array, Array]:
    """Per window: the summed squared error at its best gain, the mask's sum, the truth's energy."""
    bottoms, rights = (
        np.minimum(tops + size, truth.shape[0]),
        np.minimum(lefts + size, truth.shape[1]),
    )

    def sums(values: Array) -> Array:
        rows = values.sum(axis=2, dtype=np.float64)
        strips = np.stack(
            [rows[top:bottom].sum(0) for top, bottom in zip(tops, bottoms, strict=True)]
        )
        return np.stack(
            [strips[:, left:right].sum(1) for left, right in zip(lefts, rights, strict=True)],
            axis=1,
        )

    own, shared, energy = (
        sums(mask * a * b) for a, b in ((predicted, predicted), (predicted, truth), (truth, truth))
    )
    explained = np.where(own > SMALLEST_ENERGY, shared**2 / np.maximum(own, SMALLEST_ENERGY), 0)
    return np.maximum(energy - explained, 0), sums(mask), energy
