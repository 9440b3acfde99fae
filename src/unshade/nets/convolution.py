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
    with torch.autocast(x.device.type, enabled=False):  # autocast would widen this to float32
        return F.interpolate(x, size, scale, mode="bilinear")
