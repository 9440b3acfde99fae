"""Looks up the materials' textures, bumps and roughness for the tracer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import decode_srgb
from unshade.synth.backend import dr, mi
from unshade.synth.model_files import TEXTURE_SIDE
from unshade.synth.stage import Material
from unshade.synth.table import Table


class Finishes:
    def __init__(self, materials: Sequence[Material]) -> None:
        textures: list[Array] = []
        tilts: list[Array] = []
        rows = []
        for material in materials:
            texture_slot = tilt_slot = -1
            if material.texture is not None:
                texture_slot = len(textures)
                textures.append(decode_srgb(np.ascontiguousarray(material.texture)))
            if material.relief:
                tilt_slot = len(tilts)
                tilts.append(material.relief.tilt)
            metres = material.relief.metres if material.relief else 1
            rows.append((material.roughness, texture_slot, tilt_slot, metres))
        self.rows, self.texels, self.tilts = Table(rows, 4), Table(textures), Table(tilts, 2)
        self.glow = Table([material.glow for material in materials], 1)

    def roughness(self, material: Any) -> Any:
        return self.rows[material].x

    def albedo(self, material: Any, position: Any, uv: Any, plain: Any) -> Any:
        """A model's texture follows its `uv`, and a relief's the surface `position`."""
        _, slot, tilt_slot, metres = self.rows[material]
        place = dr.select(tilt_slot >= 0, position / metres, mi.Vector2f(uv.x, -uv.y))
        return dr.select(slot >= 0, dr.clip(self.texels[_texel(slot, place)], 0.012, 0.92), plain)

    def bumped(self, material: Any, position: Any, normal: Any, across: Any, down: Any) -> Any:
        _, _, slot, metres = self.rows[material]
        tilt = dr.select(slot >= 0, self.tilts[_texel(slot, position / metres)], 0)
        return dr.normalize(normal + tilt.x * across + tilt.y * down)


def _texel(slot: Any, place: Any) -> Any:
    """`place` counts tiles across and down."""
    within = mi.Vector2u((place - dr.floor(place)) * TEXTURE_SIDE)
    column, row = dr.minimum(within, TEXTURE_SIDE - 1)
    return dr.select(slot >= 0, (mi.UInt32(slot) * TEXTURE_SIDE + row) * TEXTURE_SIDE + column, 0)
