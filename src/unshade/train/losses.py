"""Masked losses on [B, C, H, W]. Each gives a value per sample, zero if it has no label."""

import torch
import torch.nn.functional as F
from torch import Tensor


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
    return masked_mean((error.square().sum(1, keepdim=True) + 1e-4).sqrt(), mask)
