"""The light on a surface, without the ghost of its old pattern that models leave in shading.

The ghost is measured before it is removed, so true layers pass through unchanged.
"""

from typing import NamedTuple

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import luminance
from unshade.core.decomposition import Decomposition
from unshade.edit.band import Band, smoothstep
from unshade.edit.filters import blur, blur_within, disc
from unshade.edit.images import Mask

REGION, WINDOW = 24, 4  # in overview pixels: over which a ghost is measured, and smoothed
FAINT = 0.01  # a step in log brightness that nobody sees
SMOOTHING = 0.8  # shading that varies less than this share of the albedo's pattern is flattened


class BareLight(NamedTuple):
    gain: Array  # [h, w, 3] on the shading, at the overview's size
    light: Array  # [h, w, 3] the result at that size
    detail: Array  # [h, w] how much of the shading's finer detail is real
    sheen: Array  # [h, w] the broad part of the old surface's gloss

    def on(self, band: Band) -> Array:  # [3, h, w]
        smooth, sharp = (
            band.sample(self.light),
            band.sample(band.source.shading) * band.sample(self.gain),
        )
        return smooth + band.sample(self.detail) * (sharp - smooth)


def bare_light(overview: Decomposition, mask: Mask | None) -> BareLight:
    height, width = overview.image.shape[:2]
    inside = np.ones((height, width), np.float32)
    if mask:  # less its rim, where the layers mix with what lies outside
        inside = cv2.erode(mask.rows(slice(0, height), height, width), disc(1))
    floor = 1e-3 * float(overview.shading[::4, ::4].mean()) + 1e-12
    before = np.log(overview.shading.clip(0) + floor)
    log_albedo = np.log(overview.albedo.clip(0) + 0.01)
    pattern = log_albedo - blur_within(log_albedo, inside, REGION)

    leak = _leak(luminance(before), luminance(log_albedo), inside)
    evidence = smoothstep(np.abs(leak), 0.03, 0.08)
    light = before - cv2.merge([leak * evidence] * 3) * pattern
    grain = luminance(pattern) - blur_within(luminance(pattern), inside, WINDOW)
    noise = SMOOTHING**2 * evidence * blur_within(np.minimum(grain**2, 0.1), inside, 2 * WINDOW)
    light, detail = _smoothed(light, inside, noise)

    gloss = np.maximum(luminance(overview.image - overview.albedo * overview.shading), 0)
    sheen = blur_within(gloss, inside, 2 * WINDOW)
    return BareLight(np.exp(light - before), np.maximum(np.exp(light) - floor, 0), detail, sheen)


def _leak(shading: Array, albedo: Array, inside: Array) -> Array:
    """What share of each step in the albedo the shading repeats. Both are logs, [h, w]."""
    light, paint = (
        [cv2.Sobel(layer, -1, 1 - axis, axis, scale=1 / 4) for axis in (0, 1)]
        for layer in (shading, albedo)
    )
    shared, own = light[0] * paint[0] + light[1] * paint[1], paint[0] ** 2 + paint[1] ** 2
    # No pixel counts for more than one, so that a shadow's edge cannot outvote the pattern.
    weight = cv2.erode(inside, disc(1)) / (own + light[0] ** 2 + light[1] ** 2 + (3 * FAINT) ** 2)
    return (blur(weight * shared, REGION) / (blur(weight * own, REGION) + 1e-3)).clip(-0.5, 1)


def _smoothed(light: Array, inside: Array, noise: Array) -> tuple[Array, Array]:
    """A guided filter (He et al., 2010), which keeps edges whose variance is well above `noise`."""
    mean = blur_within(light, inside, WINDOW)
    grey = luminance(light)
    variance = np.maximum(blur_within(grey * grey, inside, WINDOW) - luminance(mean) ** 2, 0) + 1e-6
    kept = variance**2 / (variance**2 + noise**2)
    detail = blur_within(kept, inside, WINDOW)
    base = blur_within(mean * cv2.merge([1 - kept] * 3), inside, WINDOW)
    return base + cv2.merge([detail] * 3) * light, detail
