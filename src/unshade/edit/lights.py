"""New lights, by Lambert's law on the normals. They cast no shadows."""

import math
from collections.abc import Callable

import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import kelvin_to_rgb
from unshade.edit.band import Band, Change, Operation, brightness, dot, smoothstep
from unshade.edit.environment import environment_tables, look_up
from unshade.edit.fields import linear_colour
from unshade.edit.perspective import Camera
from unshade.edit.relief import estimate_depth
from unshade.edit.stage import Stage
from unshade.edit.steps import DirectionalLight, Lamp, PlacedLamp, Relight, SpotLight
from unshade.edit.tone import TINY, scaled

WHITE_KELVIN = 6500
# From points [3, h, w], the unit vector towards a light and the share of its strength that arrives.
Beam = Callable[[Array], tuple[Array, Array | float]]


def relight(step: Relight, stage: Stage) -> Operation:
    placed = any(isinstance(light, PlacedLamp) for light in step.lights)
    camera = stage.camera if placed else None
    depth = stage.scene.once(estimate_depth, stage.scene.overview, camera) if camera else None
    lamps = [(light, _colour(light), _beam(light, camera, depth)) for light in step.lights]
    sky = step.environment
    tables = stage.scene.once(environment_tables, sky.image, sky.rotation) if sky else None

    def apply(band: Band) -> Change:
        normals = band.sample(band.source.normals)
        points = np.zeros((3, 1, 1), np.float32)
        if camera and depth is not None:
            points = camera.rays(band.x, band.y) * band.sample(depth)
        added, gloss = np.zeros_like(band.image), np.zeros_like(band.image)
        cast = (band.shading + TINY) / (brightness(band.shading) + TINY) - 1 if lamps else 0
        for light, colour, beam in lamps:
            towards, arriving = beam(points)
            diffuse = _soft_cosine(dot(normals, towards), light.softness) * arriving
            # White light takes on the cast of the light that it joins, so it shifts no hue.
            joining = (colour.min() / colour.max()) ** 4 * min(1, 4 * step.original)
            added += (colour * light.strength) * diffuse * (1 + joining * cast)
            if light.gloss:
                gloss += (colour * light.strength * light.gloss) * (
                    diffuse * _highlight(normals, towards, light.softness)
                )
        if sky and tables:
            added += sky.strength * look_up(tables.diffuse, normals)
            if sky.gloss:
                gloss += 0.15 * sky.strength * sky.gloss * look_up(tables.gloss, normals)
        kept, white = scaled(band, step.original), band.source.origin.white
        return Change(
            kept.image + white * (band.albedo * added + gloss), kept.shading + white * added
        )

    return apply


def _colour(light: Lamp) -> Array:  # [3, 1, 1]
    colour = linear_colour(light.color or "#ffffff") + 1e-12
    if light.kelvin:
        colour = kelvin_to_rgb(light.kelvin) / kelvin_to_rgb(WHITE_KELVIN)
    return colour.astype(np.float32).reshape(3, 1, 1)


def _beam(light: Lamp, camera: Camera | None, depth: Array | None) -> Beam:
    if isinstance(light, DirectionalLight):
        direction = np.divide(light.direction, math.hypot(*light.direction))
        return lambda _: (direction.astype(np.float32).reshape(3, 1, 1), 1.0)
    assert isinstance(light, PlacedLamp) and camera and depth is not None

    def surface_at(x: float, y: float) -> Array:  # [3, 1, 1]
        row, column = (
            int(np.clip(v * n, 0, n - 1)) for v, n in zip((y, x), depth.shape, strict=True)
        )
        return (
            camera.rays(np.full((1, 1), x, np.float32), np.full((1, 1), y, np.float32))
            * depth[row, column]
        )

    below = surface_at(*light.position)
    place = below * (1 - light.distance)
    aim = (surface_at(*light.target) if isinstance(light, SpotLight) else below) - place
    reach = float(dot(aim, aim).item()) + 1e-9  # squared; the strength holds at this distance
    if not isinstance(light, SpotLight):  # over a floor, the nearest spot is not the one behind it
        rows, columns = ((np.arange(n, dtype=np.float32) + 0.5) / n for n in depth.shape)
        offsets = camera.rays(columns[None], rows[:, None]) * depth - place
        reach = float(dot(offsets, offsets).min()) + 0.02 * reach
    bulb = reach * (0.25 + light.softness)  # a light of no size would burn whatever is near it

    def beam(points: Array) -> tuple[Array, Array]:
        offset = place - points
        squared = dot(offset, offset) + 1e-12
        towards, arriving = offset / np.sqrt(squared), (reach + bulb) / (squared + bulb)
        if isinstance(light, SpotLight):
            half = math.radians(light.cone / 2)
            inner, outer = (
                half * (0.98 - 0.98 * light.softness),
                half * (1.02 + 0.3 * light.softness),
            )
            arriving *= smoothstep(
                dot(towards, -aim / reach**0.5), math.cos(outer), math.cos(inner)
            )
        return towards, arriving

    return beam


def _soft_cosine(cosine: Array, softness: float) -> Array:
    """Close to the light from a disc whose radius is the sine `softness`: it wraps round."""
    if not softness:
        return np.maximum(cosine, 0)
    wrapped = (cosine + softness).clip(0, 2 * softness)
    return np.maximum(wrapped * wrapped / (4 * softness), cosine)


def _highlight(normals: Array, towards: Array, softness: float) -> Array:
    """Blinn's lobe, seen from straight ahead. A larger light spreads it."""
    halfway = towards + np.array([0, 0, 1], np.float32).reshape(3, 1, 1)
    alignment = dot(normals, halfway) / np.sqrt(dot(halfway, halfway) + TINY)
    sharpness = 80 / (1 + 7 * softness)
    return np.exp(sharpness * (np.maximum(alignment, 0) - 1)) * (0.2 + sharpness / 80)
