"""Builds a wall bay by bay: windows, doors, pictures, shelves and cupboards."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from unshade.core.chance import choose, log_uniform, pick
from unshade.datasets.views import Surface
from unshade.synth import lighting, props
from unshade.synth.scenes.walls import THICKNESS, Span, Wall
from unshade.synth.scenes.windows import window
from unshade.synth.shapes import box, lathe


def build_wall(wall: Wall, windowed: bool) -> None:
    rng = wall.stage.rng
    count = max(1, round(wall.length / rng.uniform(1.2, 2.4)))
    edges = np.linspace(-wall.length / 2, wall.length / 2, count + 1)
    glazed = windowed * (rng.random(count) < 0.6)
    glazed[rng.integers(count)] = windowed
    window_seed = int(rng.integers(1 << 32))
    panelling = rng.uniform(0.8, 1.5) if rng.random() < 0.2 else 0
    dado = props.joinery(wall.stage) if rng.random() < 0.6 else wall.stage.material(Surface.WALL)
    for left, right, has_window in zip(edges[:-1], edges[1:], glazed, strict=True):
        if has_window:  # one seed, so that a wall's windows match
            window(wall, (left, right), np.random.default_rng(window_seed))
            continue
        wall.add(wall.paint, box((left, right), (0, wall.height), (-THICKNESS, 0)))
        if panelling:
            _panels(wall, (left, right), panelling, dado)
        choose(rng, FEATURE_ODDS)(wall, (left, right))
    corner = (wall.length / 2, wall.length / 2 + THICKNESS)
    wall.add(wall.paint, box(corner, (0, wall.height), (-THICKNESS, 0)))


def _panels(wall: Wall, bay: Span, height: float, material: int) -> None:
    edges = np.linspace(*bay, wall.stage.rng.integers(2, 5))
    frames = [props.frame(x, (0, height), (0.004, 0.018), 0.07) for x in pairwise(edges)]
    rail = box(bay, (height, height + 0.04), (0, 0.035))
    wall.add(material, box(bay, (0, height), (0, 0.004)), rail, *frames)


def _door(wall: Wall, bay: Span) -> None:
    middle = sum(bay) / 2
    if not wall.claim((middle - 0.5, middle + 0.5), 0.3):
        return
    casing = props.frame((middle - 0.5, middle + 0.5), (-0.1, 2.1), (0, 0.05), 0.08)
    wall.add(wall.trim, casing)
    wall.place(
        props.cabinet(wall.stage, 0.84, 2.02, 0.012, props.joinery(wall.stage)), middle, 0, 0
    )


def _pictures(wall: Wall, bay: Span) -> None:
    rng = wall.stage.rng
    edges = np.linspace(*bay, rng.choice([2, 2, 3, 4]))
    for left, right in pairwise(edges):
        width = (right - left) * rng.uniform(0.45, 0.9)
        picture = props.picture(wall.stage, width, min(1.2, width * rng.uniform(0.6, 1.5)))
        wall.place(picture, (left + right) / 2, rng.uniform(0.95, 1.4), 0.02)


def _shelves(wall: Wall, bay: Span) -> None:
    rng = wall.stage.rng
    foot = rng.choice([0, rng.uniform(0.9, 1.3)])
    if foot or wall.claim(bay, 0.36):
        width, top = (bay[1] - bay[0]) * rng.uniform(0.6, 0.95), rng.uniform(1.8, 2.2)
        wall.place(props.shelves(wall.stage, width, top - foot), sum(bay) / 2, foot, 0)


def _cupboards(wall: Wall, bay: Span) -> None:
    stage, rng = wall.stage, wall.stage.rng
    width, depth, middle = bay[1] - bay[0], rng.uniform(0.4, 0.6), sum(bay) / 2
    if not wall.claim(bay, depth):
        return
    material, height = props.joinery(stage), rng.choice([0.55, 0.88, 0.88, 0.88, 2.1])
    wall.place(props.cabinet(stage, width, height, depth, material), middle, 0, 0)
    wall.add(props.joinery(stage), box(bay, (height, height + 0.035), (0, depth + 0.05)))
    if height < 1 and rng.random() < 0.55:
        wall.place(props.cabinet(stage, width, 0.7, 0.32, material), middle, 1.45, 0)


def _pier(wall: Wall, bay: Span) -> None:
    """A chimney breast, a stub of partition or a round column."""
    rng = wall.stage.rng
    width, depth = rng.permutation([rng.uniform(0.12, 0.4), rng.uniform(0.3, 1.1)])
    x = (sum(bay) / 2 - width / 2, sum(bay) / 2 + width / 2)
    if not wall.claim(x, depth):
        return
    if rng.random() < 0.8:
        wall.add(wall.paint, box(x, (0, wall.height), (0, depth)))
    else:
        column = lathe([min(width, depth) / 2] * 2, [0, wall.height])
        wall.place([(column, wall.trim)], sum(bay) / 2, 0, depth / 2)


def _fitting(wall: Wall, bay: Span) -> None:
    if model := wall.stage.assets.pick(wall.stage.rng, "wall", "door"):
        wall.place(wall.stage.dress(model), sum(bay) / 2, model.elevation, model.size[2] / 2)


def _slats(wall: Wall, bay: Span) -> None:
    """Battens, boards or raised tiles."""
    rng = wall.stage.rng
    pitch, fill, depth = (
        log_uniform(rng, 0.06, 0.4),
        rng.uniform(0.5, 0.96),
        rng.uniform(0.01, 0.04),
    )
    columns, rows = (
        [(at, min(at + fill * pitch, high)) for at in np.arange(low, high, pitch)]
        for low, high in (bay, (0, wall.height))
    )
    columns, rows = [(columns, [(0, wall.height)]), ([bay], rows), (columns, rows)][
        rng.integers(3 if pitch > 0.15 else 2)
    ]
    pieces = [box(x, y, (0, depth)) for x in columns for y in rows]
    wall.add(wall.paint if rng.random() < 0.4 else props.joinery(wall.stage), *pieces)


def _mural(wall: Wall, bay: Span) -> None:
    """Bands of paint or paper, which have no thickness to give them away."""
    rng = wall.stage.rng
    half, tilt = 0.45 * (bay[1] - bay[0]), rng.choice([0, np.pi / 2, rng.uniform(0, 3)])
    edges = np.sort(rng.uniform(-0.7, 0.7, rng.integers(2, 5))) * half
    for band in pairwise(edges):
        paint = wall.stage.material(pick(rng, [Surface.OBJECT, Surface.PICTURE]))
        patch = box((-half, half), band, (0, 0.0006)).placed(roll=tilt)
        wall.place([(patch, paint)], sum(bay) / 2, 0.55 * wall.height, 0)


def _screen(wall: Wall, bay: Span) -> None:
    """A television or a board."""
    rng = wall.stage.rng
    half = (bay[1] - bay[0]) * rng.uniform(0.25, 0.45)
    x, y = (-half, half), (0, 1.15 * half)
    face = wall.stage.material(Surface.OBJECT, rng.uniform(0.012, 0.03) * rng.uniform(1, 2, 3))
    rim = props.frame(x, y, (0, 0.05), 0.015)
    parts = [(box(x, y, (0, 0.04)), face), (rim, props.joinery(wall.stage))]
    wall.place(parts, sum(bay) / 2, rng.uniform(0.8, 1.2), 0.002)


def _sconce(wall: Wall, bay: Span) -> None:
    rng = wall.stage.rng
    spot = wall.to_world(sum(bay) / 2, rng.uniform(1.2, 2), rng.uniform(0.2, 0.3))
    lighting.add_shaded_lamp(wall.stage, spot, spot[1] + 0.2)


def _bare(wall: Wall, bay: Span) -> None:
    """Nothing: plain walls are common."""


FEATURE_ODDS: dict[Callable[[Wall, Span], None], float] = {
    _door: 1,
    _pictures: 3.5,
    _shelves: 1.5,
    _cupboards: 2.2,
    _pier: 1,
    _fitting: 1.5,
    _slats: 0.7,
    _mural: 0.5,
    _screen: 0.6,
    _sconce: 0.4,
    _bare: 2,
}
