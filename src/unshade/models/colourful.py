"""Colourful shading: Eq. 1 and 2 of NIID-Net's supplement (Luo et al., 2020).

    E = sum |C - C^| + 0.5 |r - r^| + 5 |grad s - grad s^| + 9 |I - C r k s|

The paper names no solver. Here C and r have a closed form, given the light k s. What is left of E
then falls into two parts: a median for the colour of k, and total variation for s.
"""

from typing import NamedTuple

import numpy as np

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.core.resample import resize, size_within

CHROMATICITY, INTENSITY, GRADIENT, PHOTO = 1, 0.5, 5, 9
COARSE_PIXELS = 96 * 72  # the gradient's weight lets only broad parts of the shading change
ROUNDS, STEPS = 3, 300
TINY = 1e-6


class ColorfulLayers(NamedTuple):
    albedo: Array  # [H, W, 3]
    shading: Array  # [H, W, 3]
    light_color: Array  # [3] linear, with a mean of 1


def colorful_shading(image: Array, albedo: Array, shading: Array) -> ColorfulLayers:
    """Find the one light colour that a grey shading lacks, and refine both layers.

    All are linear: `image` and `albedo` [H, W, 3], and `shading` [H, W] or [H, W, 1 or 3].
    """
    image, albedo, shading = (np.asarray(x, np.float32) for x in (image, albedo, shading))
    grey = np.atleast_3d(shading).mean(axis=2)
    if not (image.shape == albedo.shape == (*grey.shape, 3) and image.size):
        raise UnshadeError(
            "give an image and an albedo of shape [H, W, 3] and a shading of that size, "
            f"not {image.shape}, {albedo.shape} and {shading.shape}"
        )
    if not all(np.isfinite(layer).all() for layer in (image, albedo, grey)):
        raise UnshadeError("the image and its layers must hold finite values")
    image, albedo, grey = (np.maximum(layer, 0) for layer in (image, albedo, grey))
    size = size_within(image.shape, COARSE_PIXELS)
    rows, columns = (
        ((np.arange(n) + 0.5) * full / n).astype(int)
        for n, full in zip(size, grey.shape, strict=True)
    )
    picked = np.ix_(rows, columns)
    zoom = len(grey) / size[0]
    colour, gain, change = _light(image[picked], albedo[picked], grey[picked], zoom)
    light = np.maximum(grey + resize(change, *grey.shape), 0)[..., None] * (gain * colour)
    return ColorfulLayers(_reflectance(image, albedo, light), light, colour)


def _light(image: Array, albedo: Array, grey: Array, zoom: float) -> tuple[Array, float, Array]:
    """c, alpha and s - s^, from pixels that lie `zoom` apart."""
    intensity = albedo.mean(axis=2)
    chromaticity = (albedo + TINY) / (intensity[..., None] + TINY)
    level = image.mean(axis=2)
    # In the dark, missing the photo costs less than changing C does.
    say = np.minimum(PHOTO * level / CHROMATICITY, 1) * (intensity > 0) + TINY
    colour = np.ones(3, np.float32)
    for _ in range(40):  # Weiszfeld's steps towards the median of C - C^
        seen = (image + TINY) / colour
        seen /= seen.mean(axis=2, keepdims=True)
        weights = say / (np.linalg.norm(seen - chromaticity, axis=2) + 1e-3)
        colour *= np.einsum("hw,hwc->c", weights, seen) / np.einsum(
            "hw,hwc->c", weights, chromaticity
        )
        colour = np.maximum(colour / colour.mean(), 1e-3)

    lit = (image / colour).mean(axis=2) / (intensity + TINY)  # the light that would leave r alone
    change, gain, step = np.zeros_like(grey), 1.0, 0.02 * float(grey.mean()) + TINY
    for _ in range(ROUNDS):
        shading = np.maximum(grey + change, TINY)
        # What r's term costs for each unit that s is off, unless the photo's term is cheaper.
        cost = np.minimum(INTENSITY / shading, PHOTO * gain) * intensity
        gain = max(_median(lit / shading, cost * shading), TINY)
        change = _flattest(lit / gain - grey, cost * zoom / GRADIENT, change, step)
    return colour, gain, change


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights + TINY, method="inverted_cdf"))


def _flattest(target: Array, weights: Array, start: Array, step: float) -> Array:
    """Minimises |grad x| + weights |x - target| by Chambolle and Pock's primal-dual steps."""
    x = ahead = start
    dual = np.zeros((2, *target.shape), np.float32)
    for _ in range(STEPS):
        dual[0, :-1] += np.diff(ahead, axis=0) / (8 * step)
        dual[1, :, :-1] += np.diff(ahead, axis=1) / (8 * step)
        dual /= np.maximum(np.hypot(*dual), 1)
        moved = x + step * (dual.sum(axis=0) - np.roll(dual[0], 1, 0) - np.roll(dual[1], 1, 1))
        moved += np.clip(target - moved, -step * weights, step * weights)
        x, ahead = moved, 2 * moved - x
    return x


def _reflectance(image: Array, albedo: Array, light: Array) -> Array:
    """C r. Each of the two gives way to the photo only where that is the cheaper."""
    predicted = albedo * light
    squared = np.einsum("hwc,hwc->hw", predicted, predicted)[..., None] + TINY**2
    brighter = np.einsum("hwc,hwc->hw", predicted, image)[..., None] / squared
    intensity = albedo.mean(axis=2, keepdims=True)
    scaled = np.where(PHOTO * np.sqrt(squared) > INTENSITY * intensity, albedo * brighter, albedo)
    exact = image / (light + TINY)
    return np.where(
        PHOTO * (exact.mean(axis=2) * light.mean(axis=2))[..., None] > CHROMATICITY, exact, scaled
    )
