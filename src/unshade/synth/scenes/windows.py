"""A bay with a window: its opening, sash, radiator, and curtains or blind."""

import numpy as np

from unshade.datasets.views import Surface
from unshade.synth import furniture, props
from unshade.synth.scenes.walls import THICKNESS, Span, Wall
from unshade.synth.shapes import box, spandrels
from unshade.synth.stage import Portal


def window(wall: Wall, bay: Span, rng: np.random.Generator) -> None:
    margin = (bay[1] - bay[0]) * rng.uniform(0.04, 0.28)
    x = (bay[0] + margin, bay[1] - margin)
    y = (
        rng.choice([0.15, rng.uniform(0.5, 1.1)], p=[0.25, 0.75]),
        wall.height - rng.uniform(0.2, 0.55),
    )
    through, full = (-THICKNESS, 0), (0, wall.height)
    piers = [box((bay[0], x[0]), full, through), box((x[1], bay[1]), full, through)]
    wall.add(wall.paint, *piers, box(x, (0, y[0]), through), box(x, (y[1], full[1]), through))
    corner = wall.to_world(x[0], y[0], -THICKNESS)
    across = wall.to_world(x[1], y[0], -THICKNESS) - corner
    wall.stage.portals.append(Portal(corner, across, (0, y[1] - y[0], 0)))

    inset, bar = -rng.uniform(0.04, 0.18), rng.uniform(0.008, 0.025)
    sash = [props.frame(x, y, (inset - 0.05, inset), rng.uniform(0.03, 0.09))]
    for at in np.linspace(*x, rng.integers(2, 6))[1:-1]:
        sash.append(box((at - bar, at + bar), y, (inset - 0.04, inset - 0.01)))
    for at in np.linspace(*y, rng.integers(2, 7))[1:-1]:
        sash.append(box(x, (at - bar, at + bar), (inset - 0.038, inset - 0.012)))
    if rng.random() < 0.6:
        casing = props.frame(
            (x[0] - 0.07, x[1] + 0.07), (y[0] - 0.07, y[1] + 0.07), (0, 0.02), 0.072
        )
        sash += [
            casing,
            box((x[0] - 0.1, x[1] + 0.1), (y[0] - 0.03, y[0] + 0.004), (inset, 0.08)),
        ]
    wall.add(wall.trim, *sash)
    if rng.random() < 0.15:
        rise = min(x[1] - x[0], y[1] - y[0]) / 2
        wall.add(wall.paint, spandrels(x, (y[1] - rise, y[1]), (-THICKNESS, 0.022)))
    if y[0] > 0.6 and rng.random() < 0.3:
        wall.place(furniture.radiator(wall.stage, x[1] - x[0], y[0] - 0.25), sum(x) / 2, 0.1, 0)
    _covering(wall, x, y, rng)


def _covering(wall: Wall, x: Span, y: Span, rng: np.random.Generator) -> None:
    luck = rng.random()
    if luck < 0.35:
        cloth, width = (
            wall.stage.material(Surface.FABRIC),
            (x[1] - x[0]) * rng.uniform(0.25, 0.5),
        )
        for edge in x:
            wall.place([(props.curtain(wall.stage, width, y[1] + 0.1), cloth)], edge, 0.03, 0.14)
    elif luck < 0.52:
        pitch = rng.uniform(0.04, 0.09)
        slat = box(x, (0, 0.003), (-0.4 * pitch, 0.4 * pitch)).placed(pitch=rng.uniform(-0.2, 0.7))
        levels = np.arange(y[1] - 0.02, y[0] + rng.uniform(0, 0.6) * (y[1] - y[0]), -pitch)
        wall.add(wall.trim, *(slat.placed((0, level, -0.01)) for level in levels))
    elif luck < 0.62:  # a roller blind, part of the way down
        hem = y[1] - rng.uniform(0.1, 0.6) * (y[1] - y[0])
        wall.add(wall.stage.material(Surface.FABRIC), box(x, (hem, y[1]), (-0.02, -0.01)))
