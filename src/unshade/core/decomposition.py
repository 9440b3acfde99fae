"""The layers of one photo."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from unshade.core.arrays import Array
from unshade.core.origin import Origin


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition:
    """`image = albedo * shading + residual`. Layers are float32 [H, W, 3], in linear Rec.709."""

    image: Array
    albedo: Array  # 0..1
    shading: Array  # coloured, and may exceed 1
    normals: Array  # unit length: x right, y up, z towards the viewer
    alpha: Array | None = None  # [H, W]; no layer is multiplied by it
    profile: bytes | None = None  # the ICC profile that the photo came with
    origin: Origin = field(default_factory=Origin)
    # [H, W, 3] how far a diffusion model's samples of albedo, shading and normals differ
    uncertainty: Array | None = None

    @cached_property
    def residual(self) -> Array:
        """Signed: above zero in highlights, below it where the photo is clipped."""
        residual = self.albedo * self.shading
        residual *= -1
        residual += self.image
        return residual

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        normals: Literal["opengl", "directx"] = "opengl",
        half: bool = False,
    ) -> list[Path]:
        """Write `.exr` or `.npz` (exact), `.psd`, or a `.png` or `.tiff` per layer.

        `normals` is the convention of a PNG or TIFF normal map, and `half` makes an EXR 16-bit.
        Returns the files.
        """
        from unshade.io.layer_files import save
        from unshade.io.layer_notes import SaveOptions

        return save(self, Path(path), SaveOptions(normals, half))

    def __repr__(self) -> str:
        height, width = self.image.shape[:2]
        return f"<Decomposition {width} x {height}{'' if self.alpha is None else ' with alpha'}>"
