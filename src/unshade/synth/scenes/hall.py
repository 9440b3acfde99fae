"""A large room with one thing repeated: a classroom, a theatre, an office or a restaurant."""

from dataclasses import replace

import numpy as np

from unshade.core.chance import log_uniform, pick
from unshade.datasets.views import Surface
from unshade.synth import furniture, lighting
from unshade.synth.scenes import shell
from unshade.synth.scenes.floor_plan import FloorPlan
from unshade.synth.scenes.furnishing import any_chair, dining_set, furnish
from unshade.synth.scenes.room import indoor_camera
from unshade.synth.shapes import box, lathe
from unshade.synth.stage import MAX_LAMPS, Camera, Parts, Stage, moved

MAX_TRIANGLES = 600_000


def build_hall(stage: Stage) -> None:
    rng = stage.rng
    plan = FloorPlan(log_uniform(rng, 5, 15), log_uniform(rng, 7, 18))
    unit, (across, along) = _unit(stage)
    rake = rng.uniform(0.1, 0.3) if along < 1.2 and rng.random() < 0.5 else 0  # rise for each metre
    height = log_uniform(rng, 2.8, 5) + rake * plan.depth
    walls = shell.build_shell(stage, plan, height)
    shell.open_windows(stage, walls, rng.permutation([1, 3])[: rng.integers(1, 3)].tolist())

    # The rows face +z, and climb away from it.
    front, aisle = plan.depth / 2 - rng.uniform(1.5, 3), rng.choice([0, 0.5])
    bow, untidy = rng.choice([0, rng.uniform(0.01, 0.06)]), rng.choice([0, 0.12])
    curve = 0 if rake else bow
    steps, room = stage.material(Surface.FLOOR), MAX_TRIANGLES // sum(len(m.uv) for m, _ in unit)
    half_row = np.arange(aisle + across / 2, plan.width / 2 - across / 2 - 0.4, across)
    for z in np.arange(front, 0.8 - plan.depth / 2, -along):
        y, sides = rake * (front - z), (-plan.width / 2, plan.width / 2)
        if y:
            stage.add(steps, box(sides, (y - rake * along, y), (-plan.depth / 2, z + along / 2)))
        for x in (*half_row, *-half_row):
            spot, yaw = (x, y, z + curve * x * x), rng.normal(-np.arctan(2 * curve * x), untidy)
            if room > 0 and plan.claim(spot, (0.5 * across, 0, 0.5 * along), 0):
                stage.place(unit, spot, yaw)
                room -= 1
    furnish(stage, plan, walls, 0.02)
    _overhead(stage, plan, height)
    if rng.random() < 0.5:
        timbers = shell.Timbers(stage)
        for side in rng.permutation(2)[: rng.integers(1, 3)]:
            timbers.span(walls[side], height, every=2)
    if rng.random() < 0.25:
        shell.cut_corner(walls[rng.choice([0, 2])])

    def camera() -> Camera:
        level = indoor_camera(rng, plan, np.zeros((0, 3)), -0.1)
        lift = np.array([0, 0.4 + rake * max(front - level.position[2], 0), 0])
        return replace(level, position=level.position + lift, target=level.target + lift)

    stage.propose_camera = camera


def _unit(stage: Stage) -> tuple[Parts, tuple[float, float]]:
    """What repeats, and its spacing across and along the hall."""
    rng = stage.rng
    luck = rng.random()
    if luck < 0.25:
        return furniture.sofa(stage, 0.6, 0.6), (0.6, rng.uniform(0.9, 1.1))
    if luck < 0.45:
        return any_chair(stage), (rng.uniform(0.55, 0.8), rng.uniform(0.9, 1.3))
    if luck < 0.8:
        width = rng.uniform(0.6, 1.4)
        desk = moved(furniture.table(stage, width, 0.74, 0.5), (0, 0, 0.25))
        return desk + moved(any_chair(stage), (0, 0, -0.2)), (width + rng.uniform(0.1, 0.7), 1.4)
    parts, size = dining_set(stage)
    width, _, depth = np.asarray(size) + 0.6
    return parts, (width, depth)


def _overhead(stage: Stage, plan: FloorPlan, height: float) -> None:
    """Rows of lights, and sometimes of columns."""
    rng = stage.rng
    x, z = np.meshgrid(np.array([-1, 1]) * rng.uniform(0.2, 0.45), np.linspace(-0.38, 0.38, 4))
    spots = np.stack([x * plan.width, x * 0, z * plan.depth], -1).reshape(-1, 3)
    lighting.add_ceiling_lights(stage, rng.permutation(spots) + np.array([0, height, 0]))
    stage.lamps = stage.lamps[: rng.choice([2, MAX_LAMPS, MAX_LAMPS])]
    if rng.random() < 0.25:
        column = lathe([rng.uniform(0.15, 0.3)] * 2, [0, height], pick(rng, [4, 20]))
        places = spots * [0.8, 1, 0.8]
        stage.add(stage.material(Surface.WALL), *(column.placed(p, np.pi / 4) for p in places))
