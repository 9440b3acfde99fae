"""The file that `unshade synth` writes for each view: light and geometry, ready to be dressed."""

import zipfile
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from pathlib import Path
from typing import Self

import numpy as np

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError, check_version
from unshade.io.atomic import atomic_path

VIEW_VERSION = 1
VIEW_SUFFIX = ".view.npz"
UV_STEPS_PER_METRE = 2048
SUN, SKY, LAMPS = range(3)


class Surface(IntEnum):
    """What a material covers, which decides how it may be dressed. The numbers are stored."""

    BACKDROP = 0
    GLOW = 1
    WALL = 2
    CEILING = 3
    FLOOR = 4
    GROUND = 5
    PAINT = 6
    WOOD = 7
    FABRIC = 8
    PICTURE = 9
    LEAF = 10
    OBJECT = 11
    TEXTURED = 12  # a model's own texture


@dataclass(frozen=True)
class View:
    light: Array  # [3, H, W, 3] float16 linear shading from SUN, SKY and LAMPS
    gloss: Array  # [H, W, 3] float16 luminance of a clear coat's reflection, per light group
    albedo: Array  # [H, W, 3] uint8 sRGB of the main material, as it was rendered
    materials: Array  # [H, W, 2] uint16 the main material, and the next one at an edge
    coverage: Array  # [H, W] uint8 the main material's share of the pixel
    uv: Array  # [H, W, 2] int16 surface position in UV_STEPS_PER_METRE, wrapping round
    normals: Array  # [H, W, 3] int8 camera space, times 127
    depth: Array  # [H, W] float16 metres along the camera's axis; 0 for the open sky
    surfaces: Array  # [M] uint8 each material's Surface
    colours: Array  # [M, 3] float32 each material's linear albedo, which tinted the bounces
    focal: Array  # [] focal length in pixels

    def cropped(self, rows: slice, columns: slice) -> Self:
        maps = ("gloss", "albedo", "materials", "coverage", "uv", "normals", "depth")
        crops = {name: getattr(self, name)[rows, columns] for name in maps}
        return replace(self, light=self.light[:, rows, columns], **crops)

    def save(self, path: Path) -> None:
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(file, version=VIEW_VERSION, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path) as arrays:
                check_version(path, arrays["version"], VIEW_VERSION)
                return cls(**{field.name: arrays[field.name] for field in fields(cls)})
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
            raise UnshadeError(f"{path}: not a whole view file ({error})") from error
