"""The layers of one photo."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from unshade.core.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition:
    """`image = albedo * shading + residual`. Layers are float32 [H, W, 3], in linear Rec.709."""

    image: Array
    albedo: Array  # 0..1
    shading: Array  # coloured, and may exceed 1
    normals: Array  # unit length: x right, y up, z towards the viewer
    alpha: Array | None = None  # [H, W]; no layer is multiplied by it
    profile: bytes | None = None  # the ICC profile that the photo came with

    @cached_property
    def residual(self) -> Array:
        """Signed: above zero in highlights, below it where the photo is clipped."""
        residual = self.albedo * self.shading
        residual *= -1
        residual += self.image
        return residual

    def save(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write `.exr` or `.npz` (exact), or a `.png` or `.tiff` per layer. Returns the files."""
        from unshade.io.layer_files import save

        return save(self, Path(path))

    def __repr__(self) -> str:
        height, width = self.image.shape[:2]
        return f"<Decomposition {width} x {height}{'' if self.alpha is None else ' with alpha'}>"
