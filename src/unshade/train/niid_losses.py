"""NIID-Net's three losses, with the weights of its supplement's Table 1.

They take linear values at their true scale, and sum over the whole batch. Masks are [B, 1, H, W].
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from unshade.nets.niid import NiidLayers

REFLECTANCE_WEIGHTS, SHADING_WEIGHTS, DIRECTION_WEIGHT = (1, 9, 9), (1, 9, 3), 0.1
STRIDES = (1, 4, 16, 64)
SIMILAR_REFLECTANCE = 0.2
FLAT_NORMALS = 0.15  # the sum over the channels of their Laplacian
LAPLACIAN = torch.tensor(
    [[0, 0, 1, 0, 0], [0, 1, 2, 1, 0], [1, 2, -16, 2, 1], [0, 1, 2, 1, 0], [0, 0, 1, 0, 0.0]]
)


def normal_losses(normals: Tensor, truth: Tensor, mask: Tensor) -> dict[str, Tensor]:
    error = normals - truth
    return {"normals": _mean(error.abs(), mask), "normal_edges": _gradients(error, mask)}


def reflectance_losses(
    reflectance: Tensor, truth: Tensor, mask: Tensor, pixel: int
) -> dict[str, Tensor]:
    """`pixel` is the flat index of the one that all pixels like it are compared with."""

    def there(values: Tensor) -> Tensor:
        return values.flatten(2)[..., pixel, None, None]

    error = reflectance - truth
    alike = (truth - there(truth)).abs().mean(1, keepdim=True) < SIMILAR_REFLECTANCE
    level, edges, consistency = REFLECTANCE_WEIGHTS
    return {
        "reflectance": level * _mean(error.abs(), mask),
        "reflectance_edges": edges * _gradients(error, mask),
        "consistency": consistency
        * _mean((error - there(error)).abs(), alike * mask * there(mask)),
    }


def shading_losses(
    predicted: NiidLayers, truth: Tensor, mask: Tensor, warming_up: bool
) -> dict[str, Tensor]:
    error = predicted.shading - truth.mean(1, keepdim=True)
    whole = _filtered(mask, (LAPLACIAN != 0).float()) > 12.5  # all 13 taps are valid
    flat = mask * (_filtered(predicted.normals, LAPLACIAN).abs().sum(1, True) < FLAT_NORMALS)
    level, curvature, smoothness = SHADING_WEIGHTS
    return {
        "shading": level * _mean(error.abs(), mask),
        "shading_curvature": curvature * _mean(_filtered(error, LAPLACIAN).abs(), whole),
        "lighting": smoothness
        * _roughness(predicted.lighting, torch.ones_like(mask) if warming_up else flat),
    }


def _roughness(lighting: Tensor, flat: Tensor) -> Tensor:
    """The light's direction should change slowly, and on flat surfaces its strength too."""
    length = (lighting.square().sum(1, keepdim=True) + 1e-12).sqrt()
    direction = lighting / length
    total = lighting.new_zeros(())
    for axis in (2, 3):
        weights = _neighbours(flat, axis).clamp_min(0.1)
        cosine = _neighbours(direction, axis).sum(1).mean()
        total = total + _mean(length.diff(dim=axis).abs(), weights) - DIRECTION_WEIGHT * cosine
    return total / 2


def _mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / (values.shape[1] * mask.sum() + 1e-6)


def _gradients(error: Tensor, mask: Tensor) -> Tensor:
    total = error.new_zeros(())
    for stride in STRIDES:
        part, valid = error[..., ::stride, ::stride], mask[..., ::stride, ::stride]
        steps = sum((part.diff(dim=a).abs() * _neighbours(valid, a)).sum() for a in (2, 3))
        total = total + steps / 2 / (error.shape[1] * valid.sum() + 1e-6)
    return total


def _neighbours(values: Tensor, axis: int) -> Tensor:
    """The product of each value and the next."""
    count = values.shape[axis] - 1
    return values.narrow(axis, 0, count) * values.narrow(axis, 1, count)


def _filtered(values: Tensor, kernel: Tensor) -> Tensor:
    channels = values.shape[1]
    kernels = kernel.to(values).expand(channels, 1, -1, -1)
    return F.conv2d(values, kernels, padding=2, groups=channels)
