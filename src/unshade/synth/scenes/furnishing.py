"""Stands furniture in a room, singly and in the groups that people arrange."""

import numpy as np
from numpy.typing import ArrayLike

from unshade.core.chance import pick
from unshade.datasets.views import Surface
from unshade.synth import furniture, props
from unshade.synth.scenes.floor_plan import FloorPlan
from unshade.synth.scenes.walls import Wall
from unshade.synth.shapes import box
from unshade.synth.stage import Parts, Stage, moved


def furnish(stage: Stage, plan: FloorPlan, walls: list[Wall], crowding: float) -> None:
    """`crowding` is the number of loose pieces to try for each square metre."""
    rng = stage.rng

    def stand(parts: Parts, size: ArrayLike, by_wall: bool) -> None:
        width, _, depth = np.asarray(size)
        for _ in range(8):
            wall = pick(rng, walls)
            spot, yaw = plan.random_spot(rng), wall.yaw + pick(rng, [0, rng.uniform(0, 7)])
            if by_wall:
                along = rng.uniform(-0.5, 0.5) * (wall.length - width)
                spot, yaw = wall.to_world(along, 0, depth / 2 + 0.04), wall.yaw
            if plan.claim(spot, size, yaw):
                stage.place(parts, spot, yaw)
                return

    if rng.random() < 0.18:
        width = rng.uniform(2, 3.6)
        stand(props.stairs(stage, width, 0.9), (width, 0, 0.9), by_wall=True)
    if rng.random() < 0.3:
        width = rng.uniform(1, 1.9)
        stand(props.bed(stage, width, 2), (width, 0, 2), by_wall=True)
    if rng.random() < 0.4:
        stand(*lounge(stage), by_wall=rng.random() < 0.7)
    if rng.random() < 0.45:
        stand(*dining_set(stage), by_wall=False)
    for _ in range(int(plan.width * plan.depth * crowding) + 3):
        luck = rng.random()
        size = (rng.uniform(0.5, 1.6), rng.uniform(0.3, 0.8), rng.uniform(0.4, 0.9))
        if luck < 0.1:
            stand(props.plant(stage, rng.uniform(0.6, 1.8)), (0.4, 0, 0.4), by_wall=luck < 0.06)
        elif luck < 0.14:
            stand([(props.draped(stage, *size), stage.material(Surface.FABRIC))], size, False)
        elif luck < 0.22:
            stand(furniture.table(stage, *size), size, by_wall=luck < 0.2)
        elif luck < 0.26:
            stand(furniture.chair(stage), (0.5, 0, 0.5), by_wall=luck < 0.24)
        elif model := (
            stage.assets.pick(rng, "figure")
            if luck < 0.3
            else stage.assets.pick(rng, "furniture", "seat")
        ):
            stand(stage.dress(model), model.size, by_wall=rng.random() < 0.6)
    for layer in range(rng.choice([0, 0, 1, 1, 2])):
        x, z = rng.uniform(0.4, 1.3, 2)
        rug = box((-x, x), (0, 0.006 * (layer + 1)), (-z, z)).placed(plan.random_spot(rng, 1.3))
        stage.add(stage.material(Surface.FABRIC), rug)


def any_chair(stage: Stage) -> Parts:
    """One that is small and light enough to repeat."""
    model = stage.assets.pick(stage.rng, "seat", triangles=5000)
    if model and model.size[::2].max() < 0.7 and stage.rng.random() < 0.5:
        return stage.dress(model)
    return furniture.chair(stage)


def dining_set(stage: Stage) -> tuple[Parts, ArrayLike]:
    rng = stage.rng
    places, depth = int(rng.integers(1, 4)), rng.uniform(0.7, 1)
    width, seat = 0.62 * places + 0.25, any_chair(stage)
    parts = furniture.table(stage, width, 0.75, depth)
    for place, side in np.ndindex(places, 2):
        z = (depth / 2 + rng.uniform(0, 0.25)) * (2 * side - 1)
        spot = (0.62 * (place - (places - 1) / 2), 0, z)
        parts += moved(seat, spot, side * np.pi + rng.normal(0, 0.15))
    return parts, (width, 0, depth + 0.9)


def lounge(stage: Stage) -> tuple[Parts, ArrayLike]:
    rng = stage.rng
    width = rng.uniform(0.9, 2.6)
    couch = furniture.sofa(stage, width, 0.9, int(rng.integers(0, 5)))
    table = furniture.table(stage, 0.55 * width, rng.uniform(0.32, 0.5), 0.5)
    return moved(couch, (0, 0, -0.4)) + moved(table, (0, 0, 0.6)), (width, 0, 1.7)
