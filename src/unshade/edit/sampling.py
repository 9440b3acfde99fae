"""Lays a picture on a plane in perspective, filtered so that it stays calm in the distance."""

from typing import NamedTuple

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.resample import resize

LONGEST_SIDE = 4096
TAPS = 4  # along the direction in which a pixel covers most of the picture
WIDEST_MAP = 32_000  # OpenCV's limit


class Footprints(NamedTuple):
    """Where pixels fall on a picture that spans 0..1, and how far the next column and row lie."""

    at: Array  # [2, h, w]
    per_column: Array
    per_row: Array
    ahead: Array  # [h, w] false past the plane's horizon


def project(homography: Array, x: Array, y: Array, size: tuple[int, int]) -> Footprints:
    """`homography` takes fractions of a photo of that height and width to the picture's."""
    along_x, along_y, constant = homography.T.astype(np.float32).reshape(3, 3, 1, 1)
    mapped = along_x * x + (along_y * y + constant)
    inverse = 1 / np.maximum(mapped[2], 1e-4)
    at = mapped[:2] * inverse
    per_column = (along_x[:2] - at * along_x[2]) * (inverse / size[1])
    per_row = (along_y[:2] - at * along_y[2]) * (inverse / size[0])
    return Footprints(at, per_column, per_row, mapped[2] > 1e-4)


def inside_share(footprints: Footprints) -> Array:  # [h, w]
    """How much of each pixel the picture covers, laid once."""
    at, per_column, per_row, ahead = footprints
    pixels_in = np.minimum(at, 1 - at) / np.sqrt(per_column**2 + per_row**2 + 1e-20)
    shares = (pixels_in + 0.5).clip(0, 1)
    return shares[0] * shares[1] * ahead


def remap(source: Array, x: Array, y: Array) -> Array:  # -> [h, w, C]
    parts = [
        cv2.remap(source, x[:, at], y[:, at], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for at in (slice(i, i + WIDEST_MAP) for i in range(0, x.shape[1], WIDEST_MAP))
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


class Pyramid:
    """Ever smaller copies in one array, half an octave apart so that no seam shows between them."""

    def __init__(self, pixels: Array, tiled: bool) -> None:  # [H, W, C] linear
        self.tiled = tiled
        zoom = min(1, LONGEST_SIDE / max(pixels.shape[:2]))
        full = np.array(pixels.shape[:2]) * zoom
        count = 2 + int(2 * np.log2(full.max()))
        sizes = np.maximum(np.round(full / 2 ** (np.arange(count)[:, None] / 2)), 1).astype(int)
        tops = np.concatenate([[0], np.cumsum(sizes[:, 0] + 2)])
        self.atlas = np.zeros((tops[-1], sizes[0, 1] + 2, pixels.shape[2]), np.float32)
        levels = [pixels, pixels]
        for (height, width), top in zip(sizes.tolist(), tops, strict=False):
            levels = [levels[1], resize(levels[0], height, width)]
            border = cv2.BORDER_WRAP if tiled else cv2.BORDER_REPLICATE
            self.atlas[top : top + height + 2, : width + 2] = cv2.copyMakeBorder(
                levels[1], 1, 1, 1, 1, border
            )
        self.sides = sizes.T[::-1].astype(np.float32)  # [2, levels] widths, then heights
        self.tops = tops[:-1].astype(np.float32)

    def sample(self, footprints: Footprints) -> Array:  # [h, w, C]
        at, per_column, per_row, _ = footprints
        texels = self.sides[:, :1, None]
        first, second = (((step * texels) ** 2).sum(axis=0) for step in (per_column, per_row))
        longest = np.where(first > second, per_column, per_row)
        area = np.abs(per_column[0] * per_row[1] - per_column[1] * per_row[0]) * texels.prod()
        major = np.maximum(first, second) + 1e-12  # squared lengths in texels, like the minor
        minor = np.maximum(area * area / major, major / TAPS**2)
        level = (np.log2(minor) + 0.5).clip(0, len(self.tops) - 1).astype(np.intp)
        sides, top = self.sides.take(level, axis=1), self.tops.take(level) + 0.5
        # The taps draw together as the footprint gets rounder, or smaller than a texel.
        spread = longest * np.maximum(1 - np.sqrt(np.maximum(minor, 1) / major), 0)
        offsets = np.linspace(-0.5, 0.5, TAPS).tolist() if spread.any() else [0.0]

        def tap(offset: float) -> Array:
            place = at + offset * spread
            x, y = (place - np.floor(place) if self.tiled else place.clip(0, 1)) * sides
            return remap(self.atlas, x + 0.5, y + top)

        return sum(map(tap, offsets[1:]), tap(offsets[0])) / np.float32(len(offsets))
