"""Brings layers from a model's working size to the photo's, with the photo's own detail.

What the small picture lacks is the ratio of the photo to its blurred self. Near an edge that the
small shading or normals follow, they take their share of that ratio, which sharpens the edge.
The albedo takes all the rest, so fine texture lands there and the product keeps matching the photo.
"""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band
from unshade.core.colour import LUMINANCE
from unshade.core.resample import between_rows

FLOOR = 0.003  # of white: detail much darker than this is noise
FAINTEST_EDGE = 0.06  # in log luminance; below it, detail counts as texture
_WINDOW = np.ones((3, 3), np.uint8)


def enlarge(
    photo: Array,  # [H, W, 3] linear
    small_photo: Array,  # [h, w, 3] the same, shrunk
    albedo: Array,  # [h, w, 3] above 0, like the shading
    shading: Array,
    normals: Array,
    white: float = 1,  # the value that the model saw as white
) -> tuple[Array, Array, Array]:
    height, width = photo.shape[:2]
    floor = np.float32(FLOOR * white)
    log_photo, log_shading = _log(small_photo, floor), np.log(shading)
    guide = _grey(log_photo)
    slopes = _slopes((log_shading, normals), guide)
    fields = (
        cv2.merge([guide, cv2.erode(guide, _WINDOW), cv2.dilate(guide, _WINDOW)]),
        np.log(albedo) - log_photo,
        log_shading,
        slopes[0].clip(-0.5, 1.5),
        normals,
        slopes[1],
    )
    stacked = np.stack(fields, axis=1)
    layers = tuple(np.empty((height, width, 3), np.float32) for _ in range(3))

    def fill(rows: slice) -> None:
        # One call for all the fields, because OpenCV spends half of a small one on setting up.
        narrow = between_rows(stacked, rows, height).swapaxes(0, 1).reshape(-1, *normals.shape[1:])
        wide: Array = cv2.resize(narrow, (width, len(narrow)), interpolation=cv2.INTER_LINEAR)
        wide = wide.reshape(len(fields), -1, width, 3)
        greys, albedo_gain, log_light, light_slope, facing, facing_slope = wide
        blurred, darkest, brightest = cv2.split(greys)
        log_band = _log(photo[rows], floor)
        # An edge moves a layer only as far as its two sides: anything beyond them is texture.
        step = np.minimum(np.maximum(_grey(log_band), darkest), brightest) - blurred
        step = cv2.merge([step] * 3)
        light_step = light_slope * step
        np.exp((albedo_gain + log_band - light_step).clip(-np.inf, 0), out=layers[0][rows])
        np.exp(log_light + light_step, out=layers[1][rows])
        facing += facing_slope * step
        facing[..., 2] += 1e-6  # opposite normals may cancel
        length = np.sqrt(cv2.transform(facing * facing, np.ones((1, 3))))
        np.divide(facing, cv2.merge([length] * 3), out=layers[2][rows])

    for_each_band(height, width, fill)
    return layers[0], layers[1], layers[2]


def _log(linear: Array, floor: np.float32) -> Array:
    return np.log(linear.clip(0, np.inf) + floor)  # quicker than maximum


def _grey(colour: Array) -> Array:
    return cv2.transform(colour, LUMINANCE[None])


def _slopes(layers: tuple[Array, ...], guide: Array) -> list[Array]:
    """How much each channel changes with the guide nearby: a ridge regression in small windows."""

    def local_mean(values: Array) -> Array:
        return cv2.GaussianBlur(values, (5, 5), 0.6)

    mean = local_mean(guide)
    spread = local_mean(guide * guide) - mean * mean + FAINTEST_EDGE**2
    guide, mean, spread = (cv2.merge([plane] * 3) for plane in (guide, mean, spread))
    return [(local_mean(guide * layer) - mean * local_mean(layer)) / spread for layer in layers]
