"""Transfer curves and colours. Linear values are Rec.709."""

from functools import cache

import cv2
import numpy as np

from unshade.core.arrays import Array

LOG_FLOOR = 0.002  # keeps black finite in our networks; a few 8-bit steps
LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
XYZ_TO_REC709 = np.array(
    [
        [3.24097, -1.537383, -0.498611],
        [-0.969244, 1.875968, 0.041555],
        [0.05563, -0.203977, 1.056972],
    ]
)


def srgb_to_linear(encoded: Array) -> Array:
    """The piecewise sRGB curve, continued below 0 and above 1."""
    curved = ((np.maximum(encoded, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curved)


def linear_to_srgb(linear: Array) -> Array:
    # Quicker than maximum, and than a power, which NumPy vectorises only for AVX-512.
    curved = 1.055 * np.exp(np.log(np.clip(linear, 0.0031308, np.inf)) * (1 / 2.4)) - 0.055
    return np.where(linear <= 0.0031308, linear * 12.92, curved)


def luminance(linear: Array) -> Array:  # [..., 3] -> [...]
    return linear @ LUMINANCE


def clip_keeping_hue(linear: Array) -> Array:  # [H, W, 3]
    """Into 0..1. Clipping each channel alone would turn an overexposed orange yellow."""
    clipped = linear.clip(0, 1)
    if linear.max() <= 1.0001:
        return clipped
    red, green, blue = cv2.split(linear)
    highest = np.maximum(np.maximum(red, green), blue)
    over = np.flatnonzero(highest > 1.0001)
    colours = np.stack([plane.take(over) for plane in (red, green, blue)]).clip(0)
    low, high = colours.min(0), colours.max(0)
    floor = np.minimum(low, 1)
    fitted = floor + (colours - low) * (1 - floor) / (high - low + 1e-9)
    clipped[np.divmod(over, linear.shape[1])] = fitted.T.clip(0, 1)
    return clipped


def kelvin_to_rgb(kelvin: float) -> Array:  # [3] linear, luminance 1
    """A black body's colour, from Krystek's fit to the Planckian locus (1,000 to 15,000 K)."""
    t = kelvin
    u = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t**2) / (
        1 + 8.42420235e-4 * t + 7.08145163e-7 * t**2
    )
    v = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t**2) / (
        1 - 2.89741816e-5 * t + 1.61456053e-7 * t**2
    )
    rgb = np.maximum(XYZ_TO_REC709 @ np.array([3 * u, 2 * v, 4 - u - 10 * v]), 0)
    return (rgb / luminance(rgb)).astype(np.float32)


def decode_srgb(pixels: Array) -> Array:
    """Stored sRGB values (uint8, uint16, or floats in 0..1) as linear float32."""
    if pixels.dtype == np.uint8:
        return cv2.LUT(pixels, _decoding_table(255)).reshape(pixels.shape)
    if pixels.dtype == np.uint16:
        return _decoding_table(65535)[pixels]
    return srgb_to_linear(pixels.astype(np.float32, copy=False))


def to_unit(pixels: Array) -> Array:
    """Stored values as float32, with an integer type's largest value at 1."""
    if pixels.dtype.kind == "u":
        return np.divide(pixels, np.iinfo(pixels.dtype).max, dtype=np.float32)
    return pixels.astype(np.float32, copy=False)


def quantise(unit: Array, dtype: type[np.unsignedinteger]) -> Array:
    """Values in 0..1, clipped and rounded to an unsigned integer type."""
    return (unit.clip(0, 1) * np.iinfo(dtype).max + 0.5).astype(dtype)


@cache
def _decoding_table(largest: int) -> Array:
    return srgb_to_linear(np.arange(largest + 1) / largest).astype(np.float32)
