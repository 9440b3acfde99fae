"""Some rows of the picture on their way through the steps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import LUMINANCE
from unshade.core.decomposition import Decomposition
from unshade.core.resample import enlarged_rows


class Change(NamedTuple):
    """What a step would make of a band. The renderer lays it on through the step's mask."""

    image: Array
    shading: Array
    albedo: Array | None = None
    cover: Array | None = None  # [h, w] the step's own share of each pixel


@dataclass(frozen=True)
class Band:
    """Layers are [3, h, w] here: NumPy is several times faster with the channels apart."""

    image: Array
    albedo: Array
    shading: Array
    source: Decomposition  # the whole picture, before any step
    rows: slice
    columns: slice

    @classmethod
    def cut(cls, source: Decomposition, rows: slice) -> Self:
        image, albedo, shading = (
            planes(layer[rows]) for layer in (source.image, source.albedo, source.shading)
        )
        return cls(image, albedo, shading, source, rows, slice(0, source.image.shape[1]))

    @property
    def size(self) -> tuple[int, int]:
        """The whole picture's height and width."""
        return self.source.image.shape[0], self.source.image.shape[1]

    @property
    def x(self) -> Array:  # [1, w] pixel centres as fractions of the picture
        return (
            np.arange(self.columns.start, self.columns.stop, dtype=np.float32)[None] + 0.5
        ) / self.size[1]

    @property
    def y(self) -> Array:  # [h, 1]
        return (
            np.arange(self.rows.start, self.rows.stop, dtype=np.float32)[:, None] + 0.5
        ) / self.size[0]

    def narrowed(self, columns: slice) -> Self:
        """A view of some columns of a full-width band."""
        image, albedo, shading = (a[..., columns] for a in (self.image, self.albedo, self.shading))
        return replace(self, image=image, albedo=albedo, shading=shading, columns=columns)

    def sample(self, field: Array) -> Array:  # [H', W'] or [H', W', C] -> [h, w] or [C, h, w]
        """Its share of something that covers the whole picture, at any resolution."""
        part = enlarged_rows(field, self.rows, *self.size)[:, self.columns]
        return part if part.ndim == 2 else planes(part)


Operation = Callable[[Band], Change]


def planes(pixels: Array) -> Array:  # [h, w, C] -> [C, h, w]
    result = np.empty((pixels.shape[2], *pixels.shape[:2]), np.float32)
    cv2.split(pixels.astype(np.float32, copy=False), list(result))
    return result


def dot(first: Array, second: Array) -> Array:  # [3, ...] each
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def power(values: Array, exponent: float) -> Array:  # >= 0
    """Without AVX-512, NumPy takes three times as long."""
    return cv2.pow(values.reshape(1, -1), exponent).reshape(values.shape)


def brightness(colour: Array) -> Array:  # [3, h, w] -> [h, w]
    return dot(colour, LUMINANCE)


def smoothstep(values: Array, low: float, high: float) -> Array:
    share = ((values - low) / (high - low)).clip(0, 1)
    return share * share * (3 - 2 * share)
