"""Gathers a pixel's paths into its values, before they leave the device."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unshade.core.arrays import Array
from unshade.synth.backend import dr, mi

MATERIAL_BITS = 16
MATERIAL_MASK = (1 << MATERIAL_BITS) - 1


@dataclass(frozen=True)
class Pixels:
    """A pixel's paths lie next to each other."""

    height: int
    width: int
    samples: int

    def mean(self, values: Any) -> Any:
        return dr.block_sum(values, self.samples) / self.samples

    def weighted(self, values: Sequence[Any], weight: Any) -> list[Any]:
        total = dr.maximum(self.mean(weight), 1e-7)
        return [self.mean(channel * weight) / total for channel in values]

    def two_commonest(self, material: Any) -> tuple[Any, Any, Any]:
        """Each pixel's two commonest materials, and which of its paths met the first."""
        pixel = dr.arange(mi.UInt32, len(material)) // self.samples
        votes = sum(
            mi.UInt32(dr.gather(mi.UInt32, material, pixel * self.samples + path) == material)
            for path in range(self.samples)
        )
        ranked = votes << MATERIAL_BITS | material
        main = dr.block_reduce(dr.ReduceOp.Max, ranked, self.samples) & MATERIAL_MASK
        is_main = material == dr.gather(mi.UInt32, main, pixel)
        others = dr.select(is_main, material, ranked)  # the main one again, if it is alone
        return main, dr.block_reduce(dr.ReduceOp.Max, others, self.samples) & MATERIAL_MASK, is_main

    def image(self, channels: Sequence[Any]) -> Array:  # [H, W, C] float32
        values = mi.ArrayXf([dr.select(dr.isfinite(c), c, 0) for c in map(mi.Float, channels)])
        return np.asarray(dr.ravel(values).numpy()).reshape(self.height, self.width, -1)
