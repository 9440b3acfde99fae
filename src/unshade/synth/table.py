"""Hands a scene's numbers to Dr.Jit in such a way that one compiled kernel serves every scene."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unshade.core.arrays import Array
from unshade.synth.backend import dr, mi


class Table:
    """Rows of numbers on the device. Read by gathers, they stay out of the kernel."""

    def __init__(self, rows: Sequence[Any] | Array, width: int = 3) -> None:
        # One spare row: Dr.Jit would fold a table of a single number into the kernel.
        shared = mi.Float(np.append(np.asarray(rows, np.float32), np.zeros(width, np.float32)))
        # A copy: the kernel would otherwise vary with how NumPy happened to align its memory.
        self.values = shared * dr.opaque(mi.Float, 1)
        dr.eval(self.values)
        self.kind = {1: mi.Float, 2: mi.Vector2f, 3: mi.Vector3f, 4: mi.Vector4f}[width]

    def __getitem__(self, index: Any) -> Any:
        return dr.gather(self.kind, self.values, mi.UInt32(index))
