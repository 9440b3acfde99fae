"""A photo with whichever labels its data set has."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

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

    def mirrored(self) -> Self:
        flipped: dict[str, Any] = {
            k: v[:, ::-1] if isinstance(v, np.ndarray) else v for k, v in vars(self).items()
        }
        if self.normals is not None:
            flipped["normals"] = flipped["normals"] * np.array([-1, 1, 1], np.float32)
        return type(self)(**flipped)


class SampleSource(Protocol):
    layers: tuple[str, ...]  # that it has labels for

    def __len__(self) -> int: ...

    def draw(self, index: int, size: Size, rng: np.random.Generator) -> Sample:
        """A random variation of one item, with every label at `size`."""
        ...


def random_window(
    shape: tuple[int, ...], size: Size, rng: np.random.Generator
) -> tuple[slice, slice]:
    """Rows and columns of a crop shaped like `size`, from half the picture to all of it."""
    height, width = shape[:2]
    widest = min(width / size[0], height / size[1])
    zoom = rng.uniform(min(widest, max(0.55 * widest, 0.9)), widest)
    rows, columns = max(1, round(size[1] * zoom)), max(1, round(size[0] * zoom))
    top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
    return slice(top, top + rows), slice(left, left + columns)
