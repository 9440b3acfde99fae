"""The convolution and the resizing that our own networks share."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Conv(nn.Module):
    """A convolution that keeps its kernel as a matrix, which is what the Muon optimiser takes."""

    def __init__(
        self, inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1
    ) -> None:
        super().__init__()
        self.size, self.stride = size, stride
        fan_in = size * size * inputs
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight.unflatten(1, (self.size, self.size, -1)).permute(0, 3, 1, 2)
        return F.conv2d(x, kernel, self.bias, self.stride, (self.size - 1) // 2)


def resized(x: Tensor, size: Sequence[int] | None = None, scale: int | None = None) -> Tensor:
    if scale and x.is_cuda and torch.compiler.is_compiling():
        return enlarged_by_shifts(x, scale)
    with torch.autocast(x.device.type, enabled=False):  # autocast would widen this to float32
        return F.interpolate(x, size, scale, mode="bilinear")


def enlarged_by_shifts(x: Tensor, scale: int) -> Tensor:
    """Bilinear too. Compiled, the slope of `interpolate` is atomic adds; this one's is not."""
    x = x.permute(0, 2, 3, 1)
    for axis in (1, 2):
        last = x.shape[axis] - 1
        before = torch.cat([x.narrow(axis, 0, 1), x.narrow(axis, 0, last)], axis)
        after = torch.cat([x.narrow(axis, 1, last), x.narrow(axis, last, 1)], axis)
        offsets = [(phase + 0.5) / scale - 0.5 for phase in range(scale)]
        phases = [x + abs(offset) * ((after if offset > 0 else before) - x) for offset in offsets]
        x = torch.stack(phases, axis + 1).flatten(axis, axis + 1)
    return x.permute(0, 3, 1, 2)
