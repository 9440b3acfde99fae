"""A furnished room with windows and lamps."""

import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform
from unshade.datasets.views import Surface
from unshade.synth import lighting, props
from unshade.synth.mesh import Mesh, join
from unshade.synth.scenes.floor_plan import FloorPlan, small_thing, spots_on_top
from unshade.synth.scenes.walls import THICKNESS, Wall
from unshade.synth.shapes import box
from unshade.synth.stage import Camera, Stage


def build_room(stage: Stage) -> None:
    rng = stage.rng
    plan = FloorPlan(log_uniform(rng, 3, 8), log_uniform(rng, 3, 8))
    height = rng.uniform(2.4, 2.9) if rng.random() < 0.7 else rng.uniform(2.9, 4.2)
    walls = _shell(stage, plan, height)
    first_piece = len(stage.meshes)
    windowed = rng.permutation(4)[: rng.choice([1, 1, 2, 2, 3])]
    for index, wall in enumerate(walls):
        wall.build(index in windowed)
    _furnish(stage, plan, walls)
    furniture = [mesh for mesh, _ in stage.meshes[first_piece:]]
    tops = spots_on_top(rng, furniture, int(rng.integers(8, 36)))
    tops = tops[(np.abs(tops[:, ::2]) < np.array([plan.width, plan.depth]) / 2 - 0.1).all(1)]
    for spot in tops[2:]:
        stage.place(small_thing(stage), spot, rng.uniform(0, 7))
    _ceiling(stage, plan, walls, [wall for i, wall in enumerate(walls) if i not in windowed])
    _lamps(stage, plan, height, tops[:2])
    lighting.set_sky(stage)
    lighting.set_sun(stage, walls[windowed[0]].yaw + np.pi + rng.uniform(-1, 1))
    stage.propose_camera = lambda: _camera(rng, plan, tops)


def _shell(stage: Stage, plan: FloorPlan, height: float) -> list[Wall]:
    rng = stage.rng
    x, z = plan.width / 2 + THICKNESS, plan.depth / 2 + THICKNESS
    stage.shell = np.array([[-x, -0.1, -z], [x, height + 0.1, z]])
    paint, trim = stage.material(Surface.WALL), props.joinery(stage)
    ceiling = paint if rng.random() < 0.2 else stage.material(Surface.CEILING)
    stage.add(stage.material(Surface.FLOOR), box((-x, x), (-0.1, 0), (-z, z)))
    stage.add(ceiling, box((-x, x), (height, height + 0.1), (-z, z)))
    skirting = rng.uniform(0.06, 0.2) * (rng.random() < 0.8)
    cornice = rng.uniform(0.05, 0.2) * (rng.random() < 0.35)
    walls = []
    for side in range(4):
        length, across = (plan.depth, plan.width) if side % 2 else (plan.width, plan.depth)
        colour = paint if rng.random() < 0.8 else stage.material(Surface.WALL)
        wall = Wall(stage, plan, side * np.pi / 2, across / 2, length, height, colour, trim)
        if skirting:
            wall.moulding(0, skirting, 0.026)
        if cornice:
            wall.moulding(height, -cornice, 0.8 * cornice)
        walls.append(wall)
    return walls


def _ceiling(stage: Stage, plan: FloorPlan, walls: list[Wall], blind_walls: list[Wall]) -> None:
    """Roof slopes over windowless walls, and beams."""
    rng, height = stage.rng, walls[0].height
    timber, spacing = props.joinery(stage), rng.uniform(0.5, 1.6)
    half, drop, beamed = rng.uniform(0.03, 0.12), rng.uniform(0.08, 0.25), rng.random() < 0.3

    def beams(wall: Wall, reach: float) -> list[Mesh]:
        places = np.arange(-wall.length / 2 + spacing / 2, wall.length / 2, spacing)
        return [box((x - half, x + half), (-drop, 0), (0, reach)) for x in places]

    if beamed:
        wall = walls[rng.integers(2)]
        wall.place([(join(beams(wall, 2 * wall.distance)), timber)], 0, height, 0)
    if rng.random() < 0.2:
        for wall in blind_walls[:2]:
            knee, run = rng.uniform(1.1, height - 0.6), wall.distance * rng.uniform(0.4, 1)
            reach, pitch = np.hypot(run, height - knee), -np.arctan2(height - knee, run)
            slope = box((-wall.length / 2, wall.length / 2), (0, 0.02), (0, reach))
            parts = [
                (slope, wall.paint),
                *((beam, timber) for beam in beams(wall, reach) if beamed),
            ]
            wall.place([(mesh.placed(pitch=pitch), index) for mesh, index in parts], 0, knee, 0)
    for _ in range(rng.integers(0, 3)):
        if model := stage.assets.pick(rng, "ceiling"):
            spot = plan.random_spot(rng, 0.8) + np.array([0, height - model.size[1], 0])
            stage.place(stage.dress(model), spot)


def _furnish(stage: Stage, plan: FloorPlan, walls: list[Wall]) -> None:
    rng = stage.rng

    def stand(parts: props.Parts, size: Array | tuple[float, ...], by_wall: bool) -> None:
        for _ in range(8):
            wall = walls[rng.integers(4)]
            spot, yaw = plan.random_spot(rng), wall.yaw + rng.choice([0, rng.uniform(0, 7)])
            if by_wall:
                along = rng.uniform(-0.5, 0.5) * (wall.length - size[0])
                spot, yaw = wall.to_world(along, 0, size[2] / 2 + 0.04), wall.yaw
            if plan.claim(spot, size, yaw):
                stage.place(parts, spot, yaw)
                return

    if rng.random() < 0.15:
        width = rng.uniform(2, 3)
        stand(props.stairs(stage, width, 0.9), (width, 0, 0.9), by_wall=True)
    if rng.random() < 0.35:
        width = rng.uniform(1, 1.9)
        stand(props.bed(stage, width, 2), (width, 0, 2), by_wall=True)
    if rng.random() < 0.3:
        _rows_of_seats(stage, plan)
    for _ in range(int(plan.width * plan.depth * rng.uniform(0.2, 0.55)) + 3):
        luck = rng.random()
        if luck < 0.1:
            stand(props.plant(stage, rng.uniform(0.6, 1.8)), (0.4, 0, 0.4), by_wall=luck < 0.06)
        elif luck < 0.15:
            size = (rng.uniform(0.5, 1.6), rng.uniform(0.2, 0.8), rng.uniform(0.5, 1))
            stand([(props.draped(stage, *size), stage.material(Surface.FABRIC))], size, False)
        elif model := (
            stage.assets.pick(rng, "figure")
            if luck < 0.19
            else stage.assets.pick(rng, "furniture", "seat")
        ):
            stand(stage.dress(model), model.size, by_wall=rng.random() < 0.55)
    for layer in range(rng.choice([0, 1, 1, 2])):
        x, z = rng.uniform(0.4, 1.3, 2)
        rug = box((-x, x), (0, 0.006 * (layer + 1)), (-z, z)).placed(plan.random_spot(rng, 1.3))
        stage.add(stage.material(Surface.FABRIC), rug)


def _rows_of_seats(stage: Stage, plan: FloorPlan) -> None:
    rng = stage.rng
    if not (model := stage.assets.pick(rng, "seat")):
        return
    parts, start, yaw = stage.dress(model), plan.random_spot(rng, 1.2), rng.integers(4) * np.pi / 2
    pitch = model.size.max() * rng.uniform(0.85, 1.4)
    for row, column in np.ndindex(rng.integers(1, 4), rng.integers(2, 5)):
        spot, turned = start + pitch * np.array([column - 1, 0, row - 1]), yaw + rng.normal(0, 0.1)
        if plan.claim(spot, model.size, turned):
            stage.place(parts, spot, turned)


def _lamps(stage: Stage, plan: FloorPlan, height: float, tops: Array) -> None:
    rng = stage.rng
    for top in tops[: rng.integers(0, 3)]:
        lighting.add_shaded_lamp(stage, top + np.array([0, rng.uniform(0.3, 0.5), 0]), top[1])
    for _ in range(rng.integers(0 if stage.lamps else 1, 4)):
        x, _, z = plan.random_spot(rng, 0.3)
        luck = rng.random()
        if luck < 0.25:
            lighting.add_shaded_lamp(stage, (x, height - rng.uniform(0.25, 0.7), z), height)
        elif luck < 0.4:
            lighting.add_shaded_lamp(stage, (x, rng.uniform(1.3, 1.7), z), 0)
        elif luck < 0.75:
            cone = rng.uniform(-0.1, 0.8)
            lighting.add_lamp(stage, (x, height - 0.05, z), 2, radius=0.03, cone_cosine=cone)
        else:
            spot = (0.7 * x, rng.uniform(1.5, height - 0.5), 0.7 * z)
            lighting.add_lamp(stage, spot, radius=log_uniform(rng, 0.03, 0.45))


def _camera(rng: np.random.Generator, plan: FloorPlan, tops: Array) -> Camera:
    position = plan.random_spot(rng, 0.25) + np.array([0, rng.uniform(0.8, 1.8), 0])
    if len(tops) and rng.random() < 0.15:  # a closer look at something
        return Camera(position, rng.choice(tops), rng.uniform(30, 55), rng.normal(0, 0.04))
    towards = plan.random_spot(rng) - position
    heading = np.arctan2(towards[0], towards[2])
    pitch = 0 if rng.random() < 0.2 else rng.normal(-0.16, 0.17)
    target = position + np.array([np.sin(heading), np.tan(pitch), np.cos(heading)])
    return Camera(position, target, rng.uniform(48, 92), rng.normal(0, 0.03))
