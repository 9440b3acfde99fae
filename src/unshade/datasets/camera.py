"""What a camera and a photographer do to light on its way into a file."""

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform
from unshade.core.colour import LUMINANCE, decode_srgb, linear_to_srgb, luminance, quantise
from unshade.core.filters import blur_within


def shoot(
    albedo: Array, shading: Array, gloss: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """A graded and recorded photo of those layers, with its albedo and shading."""
    graded_albedo, graded_shading = grade(albedo, shading, rng)
    photo = record(graded_shading * (graded_albedo + gloss / shading), rng)
    return photo, graded_albedo, graded_shading


def grade(albedo: Array, shading: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Contrast, saturation, local tone mapping, vignetting and exposure.

    Each acts on the layers, not on their product, so the graded photo is still exactly labelled.
    """
    if rng.random() < 0.5:
        albedo, shading = _toned(rng, albedo, shading)
        albedo = albedo.clip(0.001, 0.97)
    gain = np.ones(shading.shape[:2], np.float32)
    if rng.random() < 0.55:  # flatter light, as phones make it, or deeper shadows for mood
        level = luminance(shading)
        level /= np.percentile(level[::4, ::4], 70) * rng.uniform(1, 3) + 1e-6
        power = rng.uniform(0.2, 0.7)
        gain *= (1 + level) ** -power if rng.random() < 0.7 else (level / (1 + level)) ** power
    if rng.random() < 0.25:
        y, x = (np.linspace(-1, 1, gain.shape[axis], dtype=np.float32) ** 2 for axis in (0, 1))
        gain *= 1 - rng.uniform(0, 0.25) * (y[:, None] + x)
    shading = shading * gain[..., None]
    return albedo, shading * _exposure(albedo[::4, ::4], shading[::4, ::4], rng)


def regrade(photo: Array, rng: np.random.Generator) -> Array:
    """A finished photo as another camera would have recorded it."""
    return record(_toned(rng, photo)[0], rng)


def _toned(rng: np.random.Generator, *factors: Array) -> list[Array]:
    """With one contrast, saturation and tint. Being linear in logs, they pass to a product."""
    saturation, contrast = rng.uniform(0.85, 1.45), rng.uniform(0.85, 1.3) * rng.normal(1, 0.02, 3)
    in_logs = contrast * (saturation * np.eye(3) + (1 - saturation) * LUMINANCE)
    return [cv2.exp(cv2.transform(cv2.log(x + 1e-5), in_logs)) for x in factors]


def defocus(layers: list[Array], depth: Array, rng: np.random.Generator) -> list[Array]:
    """Blurs what lies well behind the nearest things. A depth of 0 is the sky."""
    nearness = np.divide(1, depth, out=np.zeros_like(depth), where=depth > 0)
    focus = np.percentile(nearness[::4, ::4], rng.uniform(70, 90)) + 1e-6
    far = ((0.85 - nearness / focus) * rng.uniform(3, 8)).clip(0, 1).astype(np.float32)
    sigma = log_uniform(rng, 0.004, 0.02) * max(depth.shape)
    return [x + far[..., None] * (blur_within(x, far + 1e-4, sigma) - x) for x in layers]


def _exposure(albedo: Array, shading: Array, rng: np.random.Generator) -> float:
    """For the highlights, for the middle tones with windows left to burn out, or too dark."""
    percentiles = [60, 80, rng.uniform(90, 99.5)]
    brightness = luminance(albedo * shading)
    middle, bright, highlight = np.percentile(brightness, percentiles) + 1e-6
    style = rng.random()
    if style < 0.1:  # low key: for the brightest spot alone
        peak = np.percentile(brightness, 99.5) + 1e-6
        gain = min(log_uniform(rng, 0.4, 2) / peak, 0.15 / middle)
    elif style < 0.55:
        gain = min(log_uniform(rng, 0.15, 0.7) / middle, 0.85 / bright)
    else:
        target = log_uniform(rng, 0.55, 1.15) if style < 0.94 else log_uniform(rng, 0.12, 0.5)
        gain = target / min(highlight, 20 * middle)
    return float(min(gain, 4 / (np.median(shading) + 1e-6)))


def record(light: Array, rng: np.random.Generator) -> Array:
    """The linear values of the 8-bit photo of `light`: clipped, soft or sharpened, noisy, JPEG."""
    if rng.random() < 0.2:  # flare round what is very bright
        light = light + 0.06 * cv2.blur(cv2.blur(light.clip(1, 8) - 1, (9, 9)), (9, 9))
    if rng.random() < 0.25:  # blacks crushed, or lifted
        black = log_uniform(rng, 0.0005, 0.008) * rng.choice([-0.6, 1]) * rng.uniform(0.7, 1.3, 3)
        light = np.maximum(cv2.add(light, (*black, 0)), 0)
    if rng.random() < 0.4:
        knee = rng.uniform(0.5, 0.9)
        light = np.minimum(light, knee) + (1 - knee) * np.tanh(
            np.maximum(light - knee, 0) / (1 - knee)
        )
    encoded = linear_to_srgb(np.minimum(light, 1))
    if rng.random() < 0.5:
        sharpness = rng.uniform(-0.6, 1.2)
        encoded += sharpness * (encoded - cv2.GaussianBlur(encoded, (3, 3), 0.8))
    if rng.random() < 0.5:
        grain = rng.random(
            encoded.shape if rng.random() < 0.5 else (*encoded.shape[:2], 1), np.float32
        )
        encoded += (grain - 0.5) * log_uniform(rng, 0.005, 0.05)
    pixels = quantise(encoded, np.uint8)
    if rng.random() < 0.4:
        _, jpeg = cv2.imencode(
            ".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 98))]
        )
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))
    return decode_srgb(pixels)
