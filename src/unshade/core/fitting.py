"""Makes a model's albedo and shading multiply to the photo, apart from highlights and clipping."""

import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band
from unshade.core.enlarge import FLOOR

BRIGHTEST_ALBEDO = 0.95
MODEL_ERROR = 0.15  # in log units: a mismatch with the photo up to this is no highlight
DARKEST_ALBEDO, DARKEST_SHADING = 1e-4, 1e-5


def fit_to_photo(
    albedo: Array,  # [h, w, 3] linear at any scale, like the shading
    shading: Array,
    photo: Array,  # with white at 1
    unclipped: bool,
) -> tuple[Array, Array]:
    """The albedo comes back in 0..1. A grey shading stays grey."""
    albedo_gain, shading_gain = _gains(albedo[::4, ::4], shading[::4, ::4], photo[::4, ::4])
    grey = all(np.array_equal(shading[..., 0], shading[..., channel]) for channel in (1, 2))
    fitted = np.empty_like(albedo), np.empty_like(shading)

    def fill(rows: slice) -> None:
        paint, light = _corrected(
            albedo[rows].clip(DARKEST_ALBEDO, np.inf) * albedo_gain,
            shading[rows].clip(DARKEST_SHADING, np.inf) * shading_gain,
            photo[rows].clip(0, np.inf),
            unclipped,
        )
        if grey:
            matte, light = paint * light, light.mean(axis=2, keepdims=True)
            paint = np.minimum(matte / light, 1)
        fitted[0][rows], fitted[1][rows] = paint, light

    for_each_band(photo.shape[0], photo.shape[1], fill)
    return fitted


def _gains(albedo: Array, shading: Array, photo: Array) -> tuple[float, float]:
    albedo, shading = np.maximum(albedo, DARKEST_ALBEDO), np.maximum(shading, DARKEST_SHADING)
    gain = min(1, BRIGHTEST_ALBEDO / float(np.percentile(albedo, 99.5)))
    if not (usable := (photo > 4 * FLOOR) & (photo < 0.9)).any():
        return gain, 1
    return gain, float(np.median((photo / (gain * albedo * shading))[usable]))


def _corrected(albedo: Array, shading: Array, photo: Array, unclipped: bool) -> tuple[Array, Array]:
    mismatch = np.log((photo + FLOOR) / (albedo * shading + FLOOR))
    near_white = ((photo - 0.8) / 0.18).clip(0, 1)
    # Light cannot be missing from a pixel unless it was clipped; extra light may be a highlight.
    correction = np.where(
        mismatch < 0,
        mismatch * (1 if unclipped else 1 - near_white),
        np.minimum(mismatch, MODEL_ERROR),
    )
    if unclipped:  # the model never saw what lay above white
        shading = shading * np.exp(np.where(photo > 1, mismatch - correction / 2, correction / 2))
    else:
        shading = shading * np.exp(correction / 2)
    albedo = albedo * np.exp(correction / 2)
    return np.minimum(albedo, 1), shading * np.maximum(albedo, 1)
