"""The floor, walls and ceiling of a room of any size, with what is built into them."""

import numpy as np

from unshade.datasets.views import Surface
from unshade.synth import lighting, props
from unshade.synth.mesh import Mesh, join
from unshade.synth.scenes.bays import build_wall
from unshade.synth.scenes.floor_plan import FloorPlan
from unshade.synth.scenes.walls import THICKNESS, Wall
from unshade.synth.shapes import box, sheet, spandrels
from unshade.synth.stage import Stage


def build_shell(stage: Stage, plan: FloorPlan, height: float) -> list[Wall]:
    """Four walls, still to be built bay by bay. The even ones are as long as the plan is wide."""
    rng = stage.rng
    x, z = plan.width / 2 + THICKNESS, plan.depth / 2 + THICKNESS
    stage.shell = np.array([[-x, -0.1, -z], [x, height + 0.1, z]])
    paint, trim = stage.material(Surface.WALL), props.joinery(stage)
    ceiling = paint if rng.random() < 0.25 else stage.material(Surface.CEILING)
    stage.add(stage.material(Surface.FLOOR), box((-x, x), (-0.1, 0), (-z, z)))
    stage.add(ceiling, box((-x, x), (height, height + 0.1), (-z, z)))
    skirting = rng.uniform(0.06, 0.2) * (rng.random() < 0.8)
    cornice = rng.uniform(0.05, 0.2) * (rng.random() < 0.35)
    soffit = rng.uniform(0.15, 0.8) * (rng.random() < 0.15)
    walls = []
    for side in range(4):
        length, across = (plan.depth, plan.width) if side % 2 else (plan.width, plan.depth)
        colour = paint if rng.random() < 0.8 else stage.material(Surface.WALL)
        wall = Wall(stage, plan, side * np.pi / 2, across / 2, length, height, colour, trim)
        if skirting:
            wall.moulding(0, skirting, 0.026)
        if soffit:
            drop = (height - 0.19 + 0.001 * side, height)
            wall.add(ceiling, box((-length / 2, length / 2), drop, (0, soffit)))
        elif cornice:
            wall.moulding(height, -cornice, 0.8 * cornice)
        walls.append(wall)
    return walls


def open_windows(stage: Stage, walls: list[Wall], windowed: list[int]) -> None:
    """Build the walls, and put the sun outside the first that has windows."""
    for index, wall in enumerate(walls):
        build_wall(wall, index in windowed)
    lighting.set_sky(stage)
    lighting.set_sun(stage, walls[windowed[0]].yaw + np.pi + stage.rng.uniform(-1, 1))


class Timbers:
    """One size and spacing for all of a room's beams and rafters."""

    def __init__(self, stage: Stage) -> None:
        rng = stage.rng
        self.material, self.spacing = props.joinery(stage), rng.uniform(0.5, 1.6)
        self.half, self.drop = rng.uniform(0.03, 0.12), rng.uniform(0.08, 0.25)

    def row(self, wall: Wall, reach: float, every: int = 1) -> Mesh:
        places = np.arange(-wall.length / 2 + self.spacing / 2, wall.length / 2, self.spacing)
        spans = [(x - self.half, x + self.half) for x in places[::every]]
        return join([box(x, (-self.drop + 0.001 * wall.yaw, 0), (0, reach)) for x in spans])

    def span(self, wall: Wall, height: float, every: int = 1) -> None:
        wall.place([(self.row(wall, 2 * wall.distance, every), self.material)], 0, height, 0)


def roof_slope(wall: Wall, knee: float, run: float, rafters: Timbers | None) -> None:
    """From that height on the wall to the ceiling, `run` into the room."""
    reach, pitch = np.hypot(run, wall.height - knee), -np.arctan2(wall.height - knee, run)
    parts = [(box((-wall.length / 2, wall.length / 2), (0, 0.02), (0, reach)), wall.paint)]
    if rafters:
        parts.append((rafters.row(wall, reach), rafters.material))
    wall.place([(mesh.placed(pitch=pitch), index) for mesh, index in parts], 0, knee, 0)


def partition(wall: Wall) -> None:
    """A wall across the room, parallel to this one, with a wide opening that may be arched."""
    rng, half = wall.stage.rng, wall.length / 2
    near = wall.distance * rng.uniform(0.6, 1.1)
    z, top = (near, near + rng.uniform(0.1, 0.35)), min(rng.uniform(2.1, 3), wall.height - 0.15)
    width = rng.uniform(0.3, 0.7) * wall.length
    left = rng.uniform(-half, half - width)
    gap = (left, left + width)
    pieces = [box(gap, (top, wall.height), z)]
    for x in ((-half, gap[0]), (gap[1], half)):
        wall.plan.claim(wall.to_world(sum(x) / 2, 0, sum(z) / 2), (x[1] - x[0], 0, 0.3), wall.yaw)
        pieces.append(box(x, (0, wall.height), z))
    if rng.random() < 0.4:
        pieces.append(spandrels(gap, (top - min(width / 2, 0.8), top), z))
    wall.add(wall.paint, *pieces)


def cut_corner(wall: Wall) -> None:
    """A curved or slanting wall across the corner at this wall's far end."""
    rng = wall.stage.rng
    radius = min(wall.length, 2 * wall.distance) * rng.uniform(0.25, 0.6)
    angle = np.linspace(0, np.pi / 2, rng.choice([2, 24]))
    x, z = wall.length / 2 - radius * (1 - np.sin(angle)), radius * (1 - np.cos(angle))
    wall.add(wall.paint, sheet(x, np.array([[0], [wall.height]]), z))
