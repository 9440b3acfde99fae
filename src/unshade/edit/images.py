"""The masks and pictures that a recipe carries, decoded once."""

import tempfile
from functools import cached_property, lru_cache, partial, reduce
from pathlib import Path
from typing import Self

import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import map_bands
from unshade.core.colour import quantise, to_unit
from unshade.core.errors import UnshadeError
from unshade.core.resample import enlarged_rows, resize
from unshade.edit.sampling import Pyramid
from unshade.io.photo import Photo, PhotoSource, decode, describe, read_photo
from unshade.io.photo_files import write_photo
from unshade.io.writer import NOT_COLOUR, write_image

SKY_ROWS = 24


class Mask:
    def __init__(self, values: Array) -> None:  # [H, W] uint8 or uint16; white is inside
        self.values = values
        self._shrunk = lru_cache(maxsize=4)(partial(resize, values))

    def __reduce__(self) -> tuple[type[Self], tuple[Array]]:
        return type(self), (self.values,)  # the cache cannot be pickled

    @classmethod
    def read(cls, source: PhotoSource, name: str | None = None) -> Self:
        """Coverage is the stored value, with no curve: the alpha if in use, else brightness."""
        if isinstance(source, np.ndarray) and source.dtype == bool:
            source = source * np.uint8(255)
        stored = decode(source, name or describe(source))
        colour, alpha = stored.colour, stored.alpha
        unused = alpha is None or (stored.premultiplied and not alpha.any())
        if alpha is not None and not unused and to_unit(alpha.min(keepdims=True)).item() < 0.5:
            values = alpha
        elif colour.shape[2] == 4:  # white paper is inside
            values = 1 - to_unit(colour.max(axis=2))
        else:
            channels = np.moveaxis(colour, 2, 0)
            values = reduce(np.fmax, channels)
            # Segmentation tools mark the inside with 1, or with some colour from a palette.
            top = np.fmax.reduce(values, axis=None)
            if top > 0 and (top == 1 or any((channel < values).any() for channel in channels)):
                values = values / np.float32(top)
        if values.dtype.kind != "f":
            return cls(values.copy())

        def band(rows: slice) -> Array:  # a renderer's odd NaN is outside
            return quantise(np.fmax(values[rows].astype(np.float32), 0), np.uint16)

        return cls(map_bands(values.shape, np.uint16, band))

    @property
    def nbytes(self) -> int:
        return self.values.nbytes

    def check_fits(self, photo: Array, field: str) -> None:
        (rows, columns), (height, width) = self.values.shape, photo.shape[:2]
        if abs(rows * width / (columns * height) - 1) > 0.02:  # any size of that shape will do
            raise UnshadeError(
                f"{field}: {columns} x {rows} is not the shape of the photo, {width} x {height}"
            )

    def rows(self, rows: slice, height: int, width: int) -> Array:  # [rows, width] in 0..1
        values = self.values
        if values.size > height * width:
            values = self._shrunk(height, width)
        full = np.float32(np.iinfo(values.dtype).max)
        return enlarged_rows(values, rows, height, width) / full

    def to_file(self) -> tuple[str, bytes]:
        """A media type and a file that reads back as the same mask."""
        with tempfile.TemporaryDirectory() as folder:
            write_image(path := Path(folder, "mask.png"), self.values[..., None], NOT_COLOUR)
            return "image/png", path.read_bytes()


class Artwork:
    """A texture, a poster or an environment map."""

    def __init__(self, photo: Photo) -> None:
        self.photo = photo

    @classmethod
    def read(cls, source: PhotoSource, name: str | None = None) -> Self:
        return cls(read_photo(source, name=name))

    @property
    def nbytes(self) -> int:
        return 3 * self.photo.linear.nbytes  # with its pyramid

    @property
    def aspect(self) -> float:
        return self.photo.linear.shape[1] / self.photo.linear.shape[0]

    @cached_property
    def tiled(self) -> Pyramid:
        return Pyramid(self._premultiplied(), tiled=True)

    @cached_property
    def single(self) -> Pyramid:
        return Pyramid(self._premultiplied(), tiled=False)

    @cached_property
    def coarse(self) -> Array:  # [SKY_ROWS, 2 * SKY_ROWS, 3], as much as matte light needs
        return np.maximum(resize(self.photo.linear, SKY_ROWS, 2 * SKY_ROWS), 0)

    def to_file(self) -> tuple[str, bytes]:
        """Written afresh, so that a phone picture's location stays out of a shared recipe."""
        with tempfile.TemporaryDirectory() as folder:
            write_photo(path := Path(folder, "artwork.png"), self.photo)
            if not np.allclose(read_photo(path).linear, self.photo.linear, 0, 1e-6):  # HDR, or inks
                write_photo(path := Path(folder, "artwork.exr"), self.photo)
            return f"image/{path.suffix[1:]}", path.read_bytes()

    def _premultiplied(self) -> Array:  # [H, W, 3 or 4]
        linear, alpha = self.photo.linear, self.photo.alpha
        return linear if alpha is None else np.dstack([linear * alpha[..., None], alpha])
