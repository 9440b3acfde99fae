"""The light on a surface, without the ghost of its old pattern that models leave in shading.

The ghost is measured before it is removed, so true layers pass through unchanged.
"""

from typing import NamedTuple

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import luminance
from unshade.core.decomposition import Decomposition
from unshade.core.filters import blur, blur_within, disc, slopes
from unshade.edit.band import Band, smoothstep
from unshade.edit.images import Mask

REGION = 24  # overview pixels over which a ghost is measured
# Windows in overview pixels. In each, shading that varies by less than that share of the albedo's
# variation is flattened.
SMOOTHING = {4: 0.5, 11: 0.22}
STRONGEST_GHOST = 0.12  # in log brightness; what varies more is a shadow
FAINT = 0.015  # a slope in log brightness, per pixel, too small to tell anything from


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
    inside: Array = np.ones((height, width), np.float32)
    if mask:  # less its rim, where the layers mix with what lies outside
        inside = cv2.erode(mask.rows(slice(0, height), height, width), disc(1))
    floor = 1e-3 * float(overview.shading[::4, ::4].mean()) + 1e-12
    before = np.log(overview.shading.clip(0) + floor)
    log_albedo = np.log(overview.albedo.clip(0) + 0.01)

    leak = _leak(before, log_albedo, overview.normals, inside)
    evidence = smoothstep(np.abs(leak), 0.02, 0.06)
    light = before - _times(leak * evidence, log_albedo - blur_within(log_albedo, inside, REGION))
    detail = np.ones_like(inside)
    for window, share in SMOOTHING.items():
        ghost = np.minimum(share**2 * _variance(log_albedo, inside, window)[1], STRONGEST_GHOST**2)
        light, kept = _smoothed(light, inside, window, evidence * ghost)
        detail *= kept

    gloss = np.maximum(luminance(overview.image - overview.albedo * overview.shading), 0)
    sheen = blur_within(gloss, inside, 8)
    return BareLight(np.exp(light - before), np.maximum(np.exp(light) - floor, 0), detail, sheen)


def _leak(shading: Array, albedo: Array, normals: Array, inside: Array) -> Array:
    """What share of each step in the albedo the shading repeats. Both are logs, [h, w, 3]."""
    light, paint = slopes(shading), slopes(albedo)
    shared, own, other = (
        _mean(a[0] * b[0] + a[1] * b[1])
        for a, b in ((light, paint), (paint, paint), (light, light))
    )
    # No pixel counts for more than one, so that a shadow's edge cannot outvote the pattern.
    # Nor does a bend count, where true shading and albedo change together.
    bend = sum(_mean(slope**2) for slope in slopes(normals))
    weight = cv2.erode(inside * (bend < FAINT**2), disc(1)) / (own + other + FAINT**2)
    weight *= (own / (own + other + 1e-9)) ** 3  # a step mostly in the shading is a shadow's
    return (blur(weight * shared, REGION) / (blur(weight * own, REGION) + 1e-3)).clip(-0.5, 1)


def _smoothed(light: Array, inside: Array, window: int, noise: Array) -> tuple[Array, Array]:
    """A guided filter (He et al., 2010), which keeps edges whose variance is well above `noise`."""
    mean, variance = _variance(light, inside, window)
    kept = variance**2 / (variance**2 + noise**2)
    detail = blur_within(kept, inside, window)
    return blur_within(_times(1 - kept, mean), inside, window) + _times(detail, light), detail


def _variance(values: Array, inside: Array, window: int) -> tuple[Array, Array]:
    """The local mean [h, w, 3], and the variance about it [h, w]."""
    mean = blur_within(values, inside, window)
    spread = blur_within(_mean(values * values), inside, window) - _mean(mean * mean)
    return mean, np.maximum(spread, 0) + 1e-6


def _mean(channels: Array) -> Array:
    return cv2.transform(channels, np.full((1, 3), 1 / 3))


def _times(grey: Array, channels: Array) -> Array:
    return cv2.merge([grey] * 3) * channels
