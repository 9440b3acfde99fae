"""A few things seen close up, on a table, on cloth or before a backdrop."""

import numpy as np

from unshade.core.chance import choose, log_uniform
from unshade.datasets.views import Surface
from unshade.synth import lighting, props
from unshade.synth.mesh import bounds
from unshade.synth.scenes.floor_plan import small_thing
from unshade.synth.shapes import blob, box, rounded_box, sheet, wrinkles
from unshade.synth.stage import Camera, Parts, Stage


def build_still_life(stage: Stage) -> None:
    """Everything is scaled to about a metre, so that surface positions keep their precision."""
    rng = stage.rng
    set_table(stage)
    count = rng.choice([1, 2, 3, 5, 9, 14])
    centres = []
    for index in range(count):
        parts = _subject(stage)
        low, high = bounds(mesh for mesh, _ in parts)
        scale = rng.uniform(0.7, 1.4) / (high - low).max()
        # A sunflower spiral spreads any number of things evenly.
        spot = 0.62 * np.sqrt(index) * np.array([np.cos(2.4 * index), 0, np.sin(2.4 * index)])
        stage.place(parts, spot, rng.normal(0, 1), scale)
        centres.append(spot + np.array([0, scale * high[1] * rng.uniform(0.4, 0.8), 0]))

    def camera() -> Camera:
        heading, rise, angle = rng.normal(0, 0.7), rng.uniform(0, 1) ** 2 * 1.3, rng.uniform(22, 55)
        distance = log_uniform(rng, 0.5, 1.5) / np.tan(np.radians(angle / 2))
        away = np.array(
            [np.sin(heading) * np.cos(rise), np.sin(rise), np.cos(heading) * np.cos(rise)]
        )
        target = rng.choice(centres)
        return Camera(
            target + distance * away, target + rng.normal(0, 0.1, 3), angle, rng.normal(0, 0.08)
        )

    stage.propose_camera = camera


def set_table(stage: Stage) -> None:
    """A ground, often a wall, and light from the front."""
    rng = stage.rng
    black = np.full(3, 0.012) if rng.random() < 0.2 else None
    ground = stage.material(
        choose(rng, {Surface.FLOOR: 2, Surface.GROUND: 1, Surface.PAINT: 2}), black
    )
    stage.add(ground, box((-14, 14), (-0.3, 0), (-14, 14)))
    if rng.random() < 0.3:
        x, z = np.mgrid[-3:3:120j, -3:3:120j]
        cloth = sheet(x, 0.03 + wrinkles(rng, 120) * rng.uniform(0.04, 0.2), z)
        stage.add(stage.material(Surface.FABRIC), cloth)
    if rng.random() < 0.7:
        back = -rng.uniform(1.2, 3.5)
        stage.add(stage.material(Surface.WALL, black), box((-14, 14), (0, 6), (back - 0.2, back)))
    if rng.random() < 0.3:  # leaves out of sight, for dappled light
        stage.place(props.plant(stage, 5), (rng.choice([-3.5, 3.5]), 0, 2.5))
    lighting.set_sky(stage)
    lighting.set_sun(stage, rng.normal(0, 1.1))
    for _ in range(rng.integers(1, 4)):
        spot = (rng.uniform(-4, 4), rng.uniform(1, 4), rng.uniform(0, 4))
        lighting.add_lamp(stage, spot, 10, radius=log_uniform(rng, 0.03, 1))


def _subject(stage: Stage) -> Parts:
    rng = stage.rng
    luck = rng.random()
    if luck < 0.15:
        size = rng.uniform(0.5, 1, 3)
        mesh = blob(rng, size, rng.uniform(2, 5), rng.uniform(0, 0.4)).placed((0, size[1] / 2, 0))
        return [(mesh, stage.material(choose(rng, {Surface.OBJECT: 2, Surface.PICTURE: 1})))]
    if luck < 0.22:  # a carton or a crumpled bag
        x, y, z = rng.uniform(0.15, 0.5, 3)
        across, up = np.mgrid[-x:x:60j, 0 : 2 * y : 60j]
        bag = sheet(across, up, wrinkles(rng, 60) * rng.uniform(0.01, 0.06)).placed(pitch=-0.3)
        carton = rounded_box((-x, x), (0, 2 * y), (-z, z), rng.uniform(0.005, 0.06))
        return [(bag if luck < 0.19 else carton, stage.material(Surface.PICTURE))]
    if luck < 0.36 and (model := stage.assets.pick(rng, "figure")):
        return stage.dress(model)
    if luck < 0.5 and (model := stage.assets.pick(rng, "furniture", "seat")):
        return stage.dress(model)
    return small_thing(stage)
