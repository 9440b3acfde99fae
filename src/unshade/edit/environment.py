"""The light that a latitude-longitude map sheds on each normal."""

from typing import NamedTuple

import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import luminance
from unshade.edit.band import planes
from unshade.edit.images import SKY_ROWS, Artwork
from unshade.edit.sampling import remap

TABLE_SIDE = 40
EXTENT = 1.6  # of the tables' stereographic plane, in which 1 is edge-on to the viewer


class Tables(NamedTuple):
    diffuse: Array  # [side, side, 3]
    gloss: Array


def environment_tables(sky: Artwork, rotation: float) -> Tables:
    """The map's middle lies straight ahead, and its mean brightness counts as 1."""
    radiance = sky.coarse.reshape(-1, 3)
    polar = (np.arange(SKY_ROWS)[:, None] + 0.5) * np.pi / SKY_ROWS
    around = (np.arange(2 * SKY_ROWS) + 0.5) * np.pi / SKY_ROWS - np.pi + np.radians(rotation)
    parts = (
        np.sin(polar) * np.sin(around),
        np.cos(polar) + 0 * around,
        -np.sin(polar) * np.cos(around),
    )
    directions = np.reshape(parts, (3, -1)).astype(np.float32)
    area = np.repeat(np.sin(polar), 2 * SKY_ROWS).astype(np.float32)
    radiance = radiance / (np.average(luminance(radiance), weights=area) + 1e-12)

    y, x = np.meshgrid(
        *[np.linspace(-EXTENT, EXTENT, TABLE_SIDE, dtype=np.float32)] * 2, indexing="ij"
    )
    squared = x * x + y * y
    normals = (np.dstack([2 * x, 2 * y, 1 - squared]) / (1 + squared)[..., None]).reshape(-1, 3)
    mirrored = 2 * normals[:, 2:] * normals - np.array([0, 0, 1], np.float32)

    def gathered(weights: Array) -> Array:
        total = weights @ np.column_stack([radiance * area[:, None], area])
        return (total[:, :3] / total[:, 3:]).reshape(TABLE_SIDE, TABLE_SIDE, 3).astype(np.float32)

    return Tables(
        gathered(np.maximum(normals @ directions, 0)),
        gathered(np.exp(30 * (mirrored @ directions - 1))),
    )


def look_up(table: Array, normals: Array) -> Array:  # [3, h, w] -> [3, h, w]
    middle = (TABLE_SIDE - 1) / 2
    x, y = normals[:2] * (middle / EXTENT / np.maximum(1 + normals[2], 0.1)) + middle
    return planes(remap(table, x, y))
