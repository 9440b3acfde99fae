"""A scene as plain data: what a scene kind builds and the tracer reads."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from unshade.core.arrays import Array
from unshade.core.chance import pick
from unshade.core.colour import decode_srgb
from unshade.core.geometry import normalise
from unshade.datasets.palette import surface_colour
from unshade.datasets.views import Surface
from unshade.synth.assets import Assets, Model
from unshade.synth.mesh import Mesh
from unshade.synth.relief import Relief, choose_relief

MAX_LAMPS = 8
SKY_ROWS, SKY_COLUMNS = 32, 64
BACKDROP = 0  # the material of rays that hit nothing

type Parts = list[tuple[Mesh, int]]  # each mesh with the number of its material


@dataclass(frozen=True)
class Material:
    surface: Surface
    colour: Array  # [3] linear albedo
    roughness: float = 0.3  # GGX alpha of the clear coat
    glow: float = 0  # shading that it shows when the lamps are on
    texture: Array | None = None
    relief: Relief | None = None


@dataclass(frozen=True)
class Lamp:
    position: ArrayLike
    intensity: ArrayLike  # [3] linear
    radius: float = 0.04
    clearance: float = 0  # nothing this near the lamp casts a shadow: light through its shade
    direction: ArrayLike = (0, -1, 0)
    cone_cosine: float = -2  # below -1 it shines every way


@dataclass(frozen=True)
class Portal:
    """An opening in a face of the stage's shell, through which the sky is sampled."""

    corner: ArrayLike
    across: ArrayLike
    up: ArrayLike


@dataclass(frozen=True)
class Camera:
    position: Array
    target: Array
    field_of_view: float  # degrees across the longer side
    roll: float = 0

    def axes(self) -> Array:  # [3, 3] rows: right, up, towards the viewer
        back = normalise(self.position - self.target)
        right = normalise(np.cross([0, 1, 0], back))
        up = np.cross(back, right)
        cos, sin = np.cos(self.roll), np.sin(self.roll)
        return np.array([cos * right + sin * up, cos * up - sin * right, back])

    def focal(self, width: int, height: int) -> float:
        return float(max(width, height) / 2 / np.tan(np.radians(self.field_of_view) / 2))


@dataclass
class Stage:
    rng: np.random.Generator
    assets: Assets
    propose_camera: Callable[[], Camera] = field(init=False)
    meshes: Parts = field(default_factory=list)
    materials: list[Material] = field(default_factory=list)
    lamps: list[Lamp] = field(default_factory=list)
    portals: list[Portal] = field(default_factory=list)
    shell: Array | None = None  # [2, 3] low and high corner of the outer walls, when indoors
    sun_direction: ArrayLike = (0, 1, 0)  # towards the sun
    sun_radius: float = 0.01  # radians
    sky: Array = field(default_factory=lambda: np.ones((1, 1, 3)))  # lat-long linear radiance

    def __post_init__(self) -> None:
        # A scene has a taste: how much of it is bare wood, white, or a colour used before.
        self.woodiness, self.paleness, self.habit = self.rng.beta([0.8, 0.5, 1], [1.2, 2, 1.5])
        self.material(Surface.BACKDROP)

    def material(
        self,
        surface: Surface,
        colour: Array | None = None,
        glow: float = 0,
        texture: Array | None = None,
    ) -> int:
        relief = None
        if colour is None:
            colour = self._colour(surface)
            relief = choose_relief(self.rng, surface, self.assets.scans)
        if relief and relief.texture is not None:
            surface, texture = Surface.TEXTURED, relief.texture
            colour = decode_srgb(texture).mean((0, 1))
        roughness = self.rng.uniform(0.14, 0.65) ** 2
        self.materials.append(
            Material(surface, colour.clip(0.012, 0.92), roughness, glow, texture, relief)
        )
        return len(self.materials) - 1

    def _colour(self, surface: Surface) -> Array:
        rng = self.rng
        earlier = [material.colour for material in self.materials if material.surface == surface]
        if earlier and surface != Surface.PICTURE and rng.random() < self.habit:
            return earlier[rng.integers(min(len(earlier), 3))]
        if surface in (Surface.OBJECT, Surface.FABRIC) and rng.random() < self.paleness:
            return surface_colour(rng, Surface.CEILING)
        panelled = (
            surface in (Surface.WALL, Surface.CEILING) and rng.random() < self.woodiness - 0.6
        )
        return surface_colour(rng, Surface.WOOD if panelled else surface)

    def add(self, material: int, *meshes: Mesh) -> None:
        self.meshes += [(mesh, material) for mesh in meshes]

    def dress(self, model: Model) -> Parts:
        """A model's parts with materials: its own, or new ones."""
        keep = self.rng.random() < 0.55
        main = self.material(pick(self.rng, [Surface.PAINT, Surface.WOOD, Surface.OBJECT]))
        dressed = []
        for part in model.parts:
            if part.texture is not None and (keep or len(model.parts) == 1):
                material = self.material(Surface.TEXTURED, part.colour, texture=part.texture)
            elif keep or self.rng.random() < 0.4:
                material = self.material(Surface.OBJECT, part.colour if keep else None)
            else:
                material = main
            dressed.append((part.mesh, material))
        return dressed

    def place(self, parts: Parts, position: ArrayLike, yaw: float = 0, scale: float = 1) -> None:
        self.meshes += moved(parts, position, yaw, scale)


def moved(parts: Parts, position: ArrayLike, yaw: float = 0, scale: float = 1) -> Parts:
    return [(mesh.placed(position, yaw, scale=scale), index) for mesh, index in parts]
