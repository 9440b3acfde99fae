"""Keeps things on a floor from standing in each other, and finds tops to put things on."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from unshade.core.arrays import Array
from unshade.synth import furniture, props
from unshade.synth.mesh import Mesh, face_cross
from unshade.synth.stage import Parts, Stage


@dataclass
class FloorPlan:
    width: float
    depth: float
    taken: list[Array] = field(default_factory=list)  # [2, 2] low and high corner in x, z

    def claim(self, position: ArrayLike, size: ArrayLike, yaw: float) -> bool:
        """Reserve room for something of this size, if it is free."""
        cos, sin = abs(np.cos(yaw)), abs(np.sin(yaw))
        half = np.array([[cos, sin], [sin, cos]]) @ np.asarray(size)[::2] / 2
        low, high = np.asarray(position)[::2] - half, np.asarray(position)[::2] + half
        outside = np.maximum(-low, high) > np.array([self.width, self.depth]) / 2 + 0.01
        if outside.any() or any(
            (low < b - 0.04).all() and (high > a + 0.04).all() for a, b in self.taken
        ):
            return False
        self.taken.append(np.array([low, high]))
        return True

    def random_spot(self, rng: np.random.Generator, margin: float = 0) -> Array:
        x, z = rng.uniform(-1, 1, 2) * (np.array([self.width, self.depth]) / 2 - margin)
        return np.array([x, 0, z])


def spots_on_top(rng: np.random.Generator, meshes: list[Mesh], count: int) -> Array:  # [<=count, 3]
    """Random points on level faces between knee and head height."""
    if not meshes:
        return np.zeros((0, 3))
    corners = np.concatenate([mesh.corners for mesh in meshes])
    heights = corners[:, :, 1]
    tilt = abs(heights - heights[:, :1]).sum(1)
    level = (abs(heights[:, 0] - 1.1) < 0.8) & (tilt < 0.004)
    corners = corners[level].astype(np.float64)
    area = np.abs(face_cross(corners)[:, 1])
    if not area.sum() > 0:
        return np.zeros((0, 3))
    chosen = corners[rng.choice(len(corners), count, p=area / area.sum())]
    return np.einsum("fc,fcx->fx", rng.dirichlet([2, 2, 2], count), chosen)


def small_thing(stage: Stage) -> Parts:
    """Something to stand on a table: a model where there is one."""
    rng = stage.rng
    luck = rng.random()
    if luck < 0.65 and (model := stage.assets.pick(rng, "clutter")):
        return stage.dress(model)
    if luck < 0.8:
        return props.plant(stage, rng.uniform(0.25, 0.6))
    if luck < 0.87:
        return props.picture(stage, rng.uniform(0.15, 0.3), rng.uniform(0.15, 0.4))
    if luck < 0.92:
        return furniture.books(stage)
    return props.vase(stage, rng.uniform(0.08, 0.35))
