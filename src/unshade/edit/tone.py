"""Steps that change the light that is there, by a gain on the shading."""

import numpy as np

from unshade.core.arrays import Array
from unshade.edit.band import Band, Change, Operation, brightness, power, smoothstep
from unshade.edit.stage import Stage
from unshade.edit.steps import Exposure, LiftShadows, Neutralize, ReduceHighlights, Unlight

NEAR_WHITE = (0.7, 0.97)  # where a camera's shoulder and its clipping take light away
TINY = 1e-10


def scaled(band: Band, gain: Array | float, image: Array | None = None) -> Change:
    """Under less light, what the photo clipped comes back, up to the photo's own white."""
    image = band.image if image is None else image
    plain = gain * image
    if np.min(gain) < 1 and not band.source.origin.scene_referred:
        lost = np.maximum(band.albedo * band.shading - image, 0) * smoothstep(image, *NEAR_WHITE)
        plain = np.minimum(plain + gain * lost, np.maximum(image, plain))
    return Change(plain, gain * band.shading)


def exposure(step: Exposure, stage: Stage) -> Operation:
    return lambda band: scaled(band, 2.0**step.stops)


def lift_shadows(step: LiftShadows, stage: Stage) -> Operation:
    lit = max(_level(stage, 85), 0.5 * stage.scene.layers.origin.white)

    def apply(band: Band) -> Change:
        # Towards the lit level, easing into it; the deepest black is only noise.
        shade = (brightness(band.shading) / lit).clip(0, 1)
        eased = 0.01 + 0.99 * shade * (1.5 - 0.5 * shade**2)
        return scaled(band, power(eased, -0.85 * step.amount))

    return apply


def reduce_highlights(step: ReduceHighlights, stage: Stage) -> Operation:
    """Takes out gloss, and pulls light far above the usual level down towards it."""
    lit = _level(stage, 70)

    def apply(band: Band) -> Change:
        gloss = np.maximum(band.image - band.albedo * band.shading, 0)
        excess = np.maximum(brightness(band.shading) / lit - 1, 0)
        gain = power(1 + excess * excess / (excess + 0.5), -0.8 * step.amount)
        return scaled(band, gain, band.image - step.amount * gloss)

    return apply


def neutralise(step: Neutralize, stage: Stage) -> Operation:
    def apply(band: Band) -> Change:
        grey = brightness(band.shading) + TINY
        light = np.maximum(band.shading + TINY, 0.05 * grey)
        to_grey = grey / light
        return scaled(band, power(to_grey, step.amount))

    return apply


def unlight(step: Unlight, stage: Stage) -> Operation:
    def apply(band: Band) -> Change:
        shading = power(np.maximum(band.shading, 0), 1 - step.amount)
        shading *= band.source.origin.white**step.amount
        residual = band.image - band.albedo * band.shading
        return Change(band.albedo * shading + (1 - step.amount) * residual, shading)

    return apply


def _level(stage: Stage, percentile: float) -> float:
    return float(np.percentile(brightness(stage.glimpse().shading), percentile)) + TINY
