"""Masked losses on [B, C, H, W]. Each gives a value per sample, zero if it has no label."""

import torch
import torch.nn.functional as F
from torch import Tensor

from unshade.train.task import MAX_MATERIALS


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:  # mask [B, 1, H, W] -> [B]
    return (values.mean(1, keepdim=True) * mask).mean((1, 2, 3)) / mask.mean((1, 2, 3)).clamp_min(
        1e-3
    )


def log_offset(log_predicted: Tensor, truth: Tensor, mask: Tensor) -> Tensor:  # [B, 1, 1, 1]
    """The log of the one gain per sample that best brings a prediction to the truth."""
    # Dark values are noisy and the brightest are clipped in the photo: trust them less.
    trust = mask * truth / (truth + 0.05) / (1 + truth.square() / 9)
    difference = torch.log(truth + 1e-4) - log_predicted
    return (trust * difference).sum((1, 2, 3), keepdim=True) / trust.sum(
        (1, 2, 3), keepdim=True
    ).clamp_min(1e-3)


def gradient_loss(error: Tensor, mask: Tensor, scales: int = 4) -> Tensor:
    """How much the error changes between neighbours, at halving resolutions."""
    total = torch.zeros_like(mask[:, 0, 0, 0])
    for scale in range(scales):
        if scale:
            error, mask = F.avg_pool2d(error, 2), F.avg_pool2d(mask, 2).floor()
        total = total + masked_mean(error.diff(dim=2).abs(), mask[:, :, 1:] * mask[:, :, :-1])
        total = total + masked_mean(error.diff(dim=3).abs(), mask[..., 1:] * mask[..., :-1])
    return total / scales


def chord_loss(error: Tensor, mask: Tensor) -> Tensor:
    """The length of the difference between unit vectors: nearly their angle, with a tame slope."""
    return masked_mean((error.square().sum(1, keepdim=True) + 1e-4).sqrt() - 1e-2, mask)


def local_squared_loss(predicted: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """The root of LMSE: a squared error with one gain for each window, in linear values.

    Where log errors weigh all pixels alike, this minds the few bright ones that are far off.
    """
    terms = torch.stack([predicted * predicted, predicted * truth, truth * truth], 1).mean(2)
    cell = min(max(mask.shape[2:]) // 20, min(mask.shape[2:]) // 2)
    cells = F.avg_pool2d(torch.cat([terms * mask, mask], 1), cell)
    own, shared, true, counted = F.avg_pool2d(cells, 2, 1).unbind(1)
    errors = (true - shared.square() / (own + 1e-6)).clamp_min(0) / counted.clamp_min(0.1)
    return (errors.mean((1, 2)) + 1e-4).sqrt() - 1e-2


def uneven_loss(error: Tensor, materials: Tensor) -> Tensor:
    """How far the error strays from its mean over each material.

    Whether a wall is cream or its light is warm may stay unsure; that it is one colour may not.
    """
    error, materials = F.avg_pool2d(error, 2).flatten(2), materials[..., ::2, ::2].flatten(2)
    counted = torch.cat([error, torch.ones_like(error[:, :1])], 1)
    index = materials.long().expand_as(counted)
    sums = error.new_zeros(*counted.shape[:2], MAX_MATERIALS).scatter_add(2, index, counted)
    means = (sums[:, :-1] / sums[:, -1:].clamp_min(1)).gather(2, index[:, 1:])
    return ((error - means).abs() * (materials > 0)).mean((1, 2))
