"""Bumps too fine to model: from scanned normal maps, or made up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform, pick, smooth_noise
from unshade.core.colour import quantise, to_unit
from unshade.core.filters import slopes
from unshade.core.resample import resize
from unshade.datasets.textures import KIND_NAMES, PICTURE_SUFFIXES
from unshade.datasets.views import Surface
from unshade.io.pixels import read_pixels
from unshade.synth.model_files import TEXTURE_SIDE
from unshade.synth.shapes import wrinkles

SIZE = (TEXTURE_SIDE, TEXTURE_SIDE)
MAP_NAME = re.compile(  # a DirectX normal map has its green reversed
    r"(.+?)[._-](?:(normal(?![._-]?d(?:x|irectx))|nor_gl)|albedo|(?:base_?)?colou?r|diff)", re.I
)


class Scan(NamedTuple):
    colour: Path
    normals: Path  # OpenGL's convention: green points up


@dataclass(frozen=True)
class Relief:
    tilt: Array  # [TEXTURE_SIDE, TEXTURE_SIDE, 2] added to the normal, across and down
    metres: float  # the side of one tile
    texture: Array | None = None  # the base colour that belongs to the bumps, uint8 sRGB


class Habit(NamedTuple):
    kind: str  # of scan
    scanned: float  # odds
    creased: float  # odds
    metres: tuple[float, float]


HABITS = {
    Surface.WALL: Habit("wall", 0.12, 0, (1, 2.5)),
    Surface.CEILING: Habit("wood", 0.04, 0, (1, 2.5)),
    Surface.FLOOR: Habit("floor", 0.12, 0, (1, 2.5)),
    Surface.GROUND: Habit("ground", 0.5, 0.15, (2, 6)),
    Surface.FABRIC: Habit("fabric", 0.1, 0.4, (0.5, 1.6)),
    Surface.OBJECT: Habit("material", 0.02, 0.03, (0.4, 1.2)),
}


def find_scans(files: Sequence[Path]) -> list[Scan]:
    """Base colours and normal maps whose names differ only in that word."""
    colours: dict[Path, Path] = {}
    normals: dict[Path, Path] = {}
    for path in files:
        if path.suffix.lower() in PICTURE_SUFFIXES and (match := MAP_NAME.match(path.stem)):
            (normals if match[2] else colours)[path.with_name(match[1])] = path
    return [Scan(colours[name], path) for name, path in normals.items() if name in colours]


def choose_relief(
    rng: np.random.Generator, surface: Surface, scans: Sequence[Scan]
) -> Relief | None:
    if not (habit := HABITS.get(surface)):
        return None
    luck, metres = rng.random(), log_uniform(rng, *habit.metres)
    if luck < habit.creased:
        return Relief(_tilt(rng, wrinkles(rng, TEXTURE_SIDE // 2)), metres)
    if luck > habit.creased + habit.scanned:
        return None
    fitting = [scan for scan in scans if re.search(KIND_NAMES[habit.kind], scan.colour.name, re.I)]
    if not fitting:
        return None
    colour, normals = (resize(to_unit(read_pixels(path)), *SIZE) for path in pick(rng, fitting))
    tilt = (normals[..., :2] - normals[..., :2].mean((0, 1))) * [2, -2] * rng.uniform(0.7, 1.5)
    # Without its own colours it is painted over, and shows only by its shading.
    return Relief(tilt, metres, quantise(colour, np.uint8) if rng.random() < 0.65 else None)


def strands(rng: np.random.Generator) -> Relief:
    """Hair, hanging straight down."""
    return Relief(_tilt(rng, smooth_noise(rng, (TEXTURE_SIDE // 2,) * 2, (4, 50))), 1)


def _tilt(rng: np.random.Generator, quarter: Array) -> Array:
    """From a quarter of a tile's heights, which is mirrored so that the tile repeats."""
    height = np.pad(quarter, (0, len(quarter)), mode="symmetric")
    downhill = -np.stack(slopes(height), -1)
    return downhill * rng.uniform(0.06, 0.25) / downhill.std()
