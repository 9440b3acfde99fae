"""One wall of a room, and the frame in which things are placed along it."""

from dataclasses import dataclass

import numpy as np

from unshade.core.arrays import Array
from unshade.synth.mesh import Mesh, join
from unshade.synth.scenes.floor_plan import FloorPlan
from unshade.synth.shapes import extrusion
from unshade.synth.stage import Parts, Stage

Span = tuple[float, float]
THICKNESS = 0.25


@dataclass
class Wall:
    """In a wall's own frame x runs along it from its middle, and z points into the room."""

    stage: Stage
    plan: FloorPlan
    yaw: float
    distance: float  # from the middle of the room
    length: float
    height: float
    paint: int
    trim: int

    def to_world(self, x: float, y: float, z: float) -> Array:
        cos, sin, z = np.cos(self.yaw), np.sin(self.yaw), z - self.distance
        return np.array([cos * x + sin * z, y, cos * z - sin * x])

    def add(self, material: int, *meshes: Mesh) -> None:
        self.place([(join(list(meshes)), material)], 0, 0, 0)

    def place(self, parts: Parts, x: float, y: float, z: float) -> None:
        self.stage.place(parts, self.to_world(x, y, z), self.yaw)

    def claim(self, bay: Span, depth: float) -> bool:
        centre = self.to_world(sum(bay) / 2, 0, depth / 2)
        return self.plan.claim(centre, (bay[1] - bay[0], 0, depth), self.yaw)

    def moulding(self, y: float, size: float, projection: float) -> None:
        """A stepped profile along the wall; a negative size hangs down from y."""
        steps = np.array(
            [[0, 1], [0.55, 1], [0.6, 0.75], [0.72, 0.5], [0.88, 0.38], [1, 0.35], [1, 0]]
        )
        span = (-self.length / 2, self.length / 2)
        self.add(self.trim, extrusion(span, y + size * steps[:, 0], projection * steps[:, 1]))
