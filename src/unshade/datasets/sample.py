"""A photo with whichever labels its data set has."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import cv2
import numpy as np

from unshade.core.arrays import Array

LAYERS = ("albedo", "shading", "normals")
Size = tuple[int, int]  # width, height


@dataclass(frozen=True)
class Sample:
    image: Array  # [H, W, 3] linear
    albedo: Array | None = None  # [H, W, 3] linear
    shading: Array | None = None  # [H, W, 3] linear
    normals: Array | None = None  # [h, w, 3], zero where unlabelled; may be smaller than the image
    mask: Array | None = None  # [H, W] 1 where the labels hold; absent means everywhere
    sharp_normals: bool = True  # whether they were measured at the image's own size
    materials: Array | None = None  # [H, W] a number for each material
    focal: float | None = None  # in the image's pixels, if the data set states it

    def mirrored(self) -> Self:
        flipped: dict[str, Any] = {
            k: cv2.flip(v, 1) if isinstance(v, np.ndarray) else v for k, v in vars(self).items()
        }
        if self.normals is not None:
            flipped["normals"][..., 0] *= -1
        return type(self)(**flipped)


class SampleSource(Protocol):
    layers: tuple[str, ...]  # that it has labels for

    def __len__(self) -> int: ...

    def draw(self, index: int, size: Size, rng: np.random.Generator) -> Sample:
        """A random variation of one item, with every label at `size`."""
        ...
