"""Skies, suns and lamps for a stage. Strengths are relative: dressing mixes the three anew."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform, pick
from unshade.core.colour import luminance
from unshade.core.errors import UnshadeError
from unshade.datasets.palette import light_colour
from unshade.datasets.views import Surface
from unshade.io.photo import read_photo
from unshade.synth.shapes import blob, box, lathe
from unshade.synth.stage import MAX_LAMPS, SKY_COLUMNS, SKY_ROWS, Lamp, Stage


def set_sky(stage: Stage) -> None:
    """A sky of mean luminance 1, without its sun: that is a light group of its own."""
    rng, skies = stage.rng, stage.assets.skies
    if not skies or rng.random() < 0.3:
        ground = rng.uniform(0.2, 1)
        sky: Array = np.array([1, 1, ground, ground], np.float32)[:, None, None] * np.ones(3)
    else:
        path = pick(rng, skies)
        sky = read_photo(path).linear
        if not sky.max() > 0:
            raise UnshadeError(f"{path}: an environment map cannot be black")
        sky = cv2.resize(sky, (SKY_COLUMNS, SKY_ROWS), interpolation=cv2.INTER_AREA)
        sky = np.roll(sky.clip(0, np.percentile(sky, 98) + 1e-6), rng.integers(SKY_COLUMNS), 1)
        sky = sky / (sky.mean((0, 1)) + 1e-9) ** 0.7 + 0.15 * sky.mean() ** 0.3
    stage.sky = sky / luminance(sky).mean()


def set_sun(stage: Stage, azimuth: float) -> None:
    rng = stage.rng
    elevation = np.radians(rng.uniform(8, 55))
    level = np.cos(elevation)
    stage.sun_direction = (level * np.sin(azimuth), np.sin(elevation), level * np.cos(azimuth))
    stage.sun_radius = log_uniform(rng, 0.004, 0.03 if rng.random() < 0.75 else 0.3)


def add_lamp(stage: Stage, position: ArrayLike, strength: float = 1, **shape: float) -> None:
    """A light with no fitting: a bare bulb, a soft box or, with `cone_cosine`, a downlight."""
    if len(stage.lamps) < MAX_LAMPS:
        colour = light_colour(stage.rng, (4200, 9000), vivid=0.07)
        intensity = colour * strength * log_uniform(stage.rng, 0.5, 2)
        stage.lamps.append(Lamp(position, intensity, **shape))


def add_ceiling_lights(stage: Stage, spots: ArrayLike) -> None:
    """Matching downlights or panels, flush with the ceiling."""
    rng = stage.rng
    colour, glow = light_colour(rng, (4200, 9000), 0.03), stage.material(Surface.GLOW, glow=20)
    spotlights = rng.random() < 0.65
    x, z = rng.uniform(0.05, 0.6, 2)
    face = lathe([0, 0.05], [-0.01, -0.01]) if spotlights else box((-x, x), (-0.02, 0), (-z, z))
    radius, cone = (0.02, rng.uniform(0.3, 0.85)) if spotlights else (0.25, -0.1)
    for spot in np.asarray(spots):
        stage.add(glow, face.placed(spot))
        if len(stage.lamps) < MAX_LAMPS:
            below = spot - np.array([0, radius + 0.03, 0])
            stage.lamps.append(Lamp(below, 2 * colour, radius, cone_cosine=cone))


def add_shaded_lamp(stage: Stage, bulb: ArrayLike, support_height: float) -> None:
    """A bulb in a shade, standing on a surface below it or hanging from one above."""
    if len(stage.lamps) > MAX_LAMPS - 2:
        return
    rng, centre = stage.rng, np.asarray(bulb)
    radius, half = rng.uniform(0.09, 0.22), rng.uniform(0.07, 0.14)
    reach = support_height - centre[1]
    fitting = stage.material(Surface.OBJECT)
    if reach > 0:
        stage.add(fitting, box((-0.005, 0.005), (half, reach), (-0.005, 0.005)).placed(centre))
    else:
        waist = rng.uniform(0.012, 0.06)
        heights = [reach, reach + 0.02, reach + 0.04, (reach - half) / 2, -half]
        stage.add(fitting, lathe([0.08, 0.08, 0.015, waist, 0.01], heights).placed(centre))
    clearance = float(np.hypot(radius, half)) + 0.05
    style = rng.random()
    if style < 0.25:  # a globe
        globe = blob(rng, (1.6 * radius,) * 3, 2, 0).placed(centre)
        stage.add(stage.material(Surface.GLOW, glow=rng.uniform(4, 15)), globe)
        add_lamp(stage, centre, radius=0.6 * radius, clearance=clearance)
        return
    shade = lathe([radius, radius * rng.uniform(0.4, 1)], [-half, half]).placed(centre)
    add_lamp(stage, centre, radius=0.025)
    if style < 0.8:  # cloth, which lets some light through
        stage.add(stage.material(Surface.GLOW, glow=rng.uniform(1, 6)), shade)
        through = np.asarray(stage.lamps[-1].intensity) * rng.uniform(0.15, 0.6)
        stage.lamps.append(Lamp(centre, through, 0.5 * radius, clearance))
    else:
        stage.add(fitting, shade)
