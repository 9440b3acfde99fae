"""A furnished room with windows and lamps."""

import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform
from unshade.synth import lighting
from unshade.synth.scenes import shell
from unshade.synth.scenes.floor_plan import FloorPlan, small_thing, spots_on_top
from unshade.synth.scenes.furnishing import furnish
from unshade.synth.scenes.walls import Wall
from unshade.synth.stage import Camera, Stage


def build_room(stage: Stage) -> None:
    rng = stage.rng
    plan = FloorPlan(log_uniform(rng, 2.8, 8), log_uniform(rng, 3, 8))
    attic = rng.random() < 0.14
    height = rng.uniform(2.9, 4.6) if attic or rng.random() < 0.25 else rng.uniform(2.4, 2.9)
    walls = shell.build_shell(stage, plan, height)
    first_piece = len(stage.meshes)
    sides = rng.permutation([0, 2] if attic else 4)
    windowed = sides[: rng.choice([1, 1, 2, 2, 3])].tolist()
    blind = [wall for index, wall in enumerate(walls) if index not in windowed]
    shell.open_windows(stage, walls, windowed)
    if max(plan.width, plan.depth) > 5.5 and rng.random() < 0.35:
        shell.partition(walls[int(plan.width > plan.depth)])
    furnish(stage, plan, walls, rng.uniform(0.05, 0.5))
    furniture = [mesh for mesh, _ in stage.meshes[first_piece:]]
    tops = spots_on_top(rng, furniture, int(rng.integers(4, 36)))
    tops = tops[(np.abs(tops[:, ::2]) < np.array([plan.width, plan.depth]) / 2 - 0.1).all(1)]
    for spot in tops[2:]:
        stage.place(small_thing(stage), spot, rng.uniform(0, 7))
    if attic:
        _gable(stage, walls)
        plan = FloorPlan(0.5 * plan.width, plan.depth)  # where there is headroom
    else:
        _ceiling(stage, plan, walls, blind)
    _lamps(stage, plan, 2.6 if attic else height, tops[:2], flat_ceiling=not attic)
    stage.propose_camera = lambda: indoor_camera(rng, plan, tops, 0.12 if attic else -0.13)


def _gable(stage: Stage, walls: list[Wall]) -> None:
    rng, timbers = stage.rng, shell.Timbers(stage)
    knee, rafters = rng.uniform(0.2, 2), timbers if rng.random() < 0.7 else None
    for wall in walls[1::2]:
        shell.roof_slope(wall, knee, wall.distance, rafters)
    if rng.random() < 0.6:
        timbers.span(walls[1], rng.uniform(2.2, 2.7), every=2)


def _ceiling(stage: Stage, plan: FloorPlan, walls: list[Wall], blind_walls: list[Wall]) -> None:
    """Beams or coffers, roof slopes over windowless walls, and hanging lamps."""
    rng, height = stage.rng, walls[0].height
    timbers = shell.Timbers(stage) if rng.random() < 0.25 else None
    if timbers:
        for side in rng.permutation(2)[: rng.choice([1, 1, 2])]:
            timbers.span(walls[side], height)
    if rng.random() < 0.15:
        for wall in blind_walls[:2]:
            knee, run = rng.uniform(1.1, height - 0.6), wall.distance * rng.uniform(0.4, 1)
            shell.roof_slope(wall, knee, run, timbers)
    elif rng.random() < 0.15:
        shell.cut_corner(blind_walls[0])
    for _ in range(rng.integers(0, 3)):
        if model := stage.assets.pick(rng, "ceiling"):
            spot = plan.random_spot(rng, 0.8) + np.array([0, height - model.size[1], 0])
            stage.place(stage.dress(model), spot)


def _lamps(stage: Stage, plan: FloorPlan, height: float, tops: Array, flat_ceiling: bool) -> None:
    rng = stage.rng
    for top in tops[: rng.integers(0, 3)]:
        lighting.add_shaded_lamp(stage, top + np.array([0, rng.uniform(0.3, 0.5), 0]), top[1])
    if flat_ceiling and rng.random() < 0.25:
        x, z = np.meshgrid([-1, 1], np.linspace(-0.7, 0.7, rng.integers(2, 4)))
        x, z = x * (plan.width / 2 - rng.uniform(0.3, 1)), z * plan.depth / 2
        lighting.add_ceiling_lights(stage, np.stack([x, x * 0 + height, z], -1).reshape(-1, 3))
    for _ in range(rng.choice([0, 0, 1, 2]) if stage.lamps else rng.integers(1, 4)):
        x, _, z = plan.random_spot(rng, 0.3)
        luck = rng.random()
        if luck < 0.3:
            lighting.add_shaded_lamp(stage, (x, height - rng.uniform(0.25, 0.9), z), height)
        elif luck < 0.45:
            lighting.add_shaded_lamp(stage, (x, rng.uniform(1.3, 1.7), z), 0)
        elif luck < 0.7:
            cone = rng.uniform(-0.1, 0.8)
            lighting.add_lamp(stage, (x, height - 0.05, z), 2, radius=0.03, cone_cosine=cone)
        else:
            spot = (0.7 * x, rng.uniform(1.5, height - 0.5), 0.7 * z)
            lighting.add_lamp(stage, spot, radius=log_uniform(rng, 0.03, 0.45))


def indoor_camera(rng: np.random.Generator, plan: FloorPlan, sights: Array, tilt: float) -> Camera:
    """`tilt` is the usual pitch in radians, for a camera that is not held level."""
    position = plan.random_spot(rng, 0.25) + np.array([0, rng.uniform(0.8, 1.8), 0])
    if len(sights) and rng.random() < 0.15:  # a closer look at something
        return Camera(position, rng.choice(sights), rng.uniform(30, 55), rng.normal(0, 0.04))
    towards = 0.6 * plan.random_spot(rng) - position
    heading = np.arctan2(towards[0], towards[2])
    if rng.random() < 0.2:  # square on to a wall
        heading = np.round(heading / (np.pi / 2)) * np.pi / 2
    pitch, roll = (0, 0) if rng.random() < 0.3 else rng.normal([tilt, 0], [0.17, 0.03])
    target = position + np.array([np.sin(heading), np.tan(pitch), np.cos(heading)])
    return Camera(position, target, rng.uniform(52, 96), roll)
