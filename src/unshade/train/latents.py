"""What the diffusion tasks share: layers as pictures and latents, and their noise."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from unshade.datasets.sample import LAYERS
from unshade.models.diffusion import encode_layer
from unshade.train.losses import masked_mean
from unshade.train.task import Batch

UNLABELLED = 0.5  # what the autoencoder sees where a label is missing
SHRINK = 8
KINDS = (*LAYERS, "photo")  # of picture


def pictures_of(batch: Batch, chosen: list[tuple[int, str]]) -> tuple[Tensor, Tensor]:
    """For each sample and kind: the picture in 0..1, and its mask."""
    pictures, masks = [], []
    for index, kind in chosen:
        if kind == "photo":
            pictures.append(batch["image"][index] ** (1 / 2.2))
            masks.append(torch.ones_like(pictures[-1][:1]))
        else:
            pictures.append(encode_layer(kind, batch[kind][index]))
            masks.append(batch[f"{kind}_mask"][index])
    mask = torch.stack(masks)
    return torch.where(mask > 0, torch.stack(pictures), UNLABELLED), mask


def every_picture(batch: Batch) -> list[tuple[int, str]]:
    return [
        (index, kind)
        for index in range(len(batch["image"]))
        for kind in KINDS
        if kind == "photo" or batch[f"{kind}_mask"][index].any()
    ]


def encoded(vae: Any, pictures: Tensor) -> Tensor:
    """The posterior's mode, before the scaling factor."""
    signed = (2 * pictures - 1).contiguous(memory_format=torch.channels_last)
    return vae.encode(signed).latent_dist.mode().float()


@torch.no_grad()
def to_latents(vae: Any, pictures: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    return encoded(vae, pictures) * vae.config.scaling_factor, F.avg_pool2d(mask, SHRINK).floor()


def seeded_noise(seeds: list[int], like: Tensor, steps: int = 1) -> tuple[Tensor, Tensor]:
    """Noise and a time step from each picture's own seed, whichever process has it."""
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]
    noise = torch.stack([torch.randn(like.shape[1:], generator=g) for g in generators])
    time = torch.cat([torch.randint(steps, (1,), generator=g) for g in generators])
    return noise.to(like.device), time.to(like.device)


def velocity_errors(
    predict: Callable[[Tensor, Tensor], Tensor],  # from noisy latents and their time steps
    scheduler: Any,
    clean: Tensor,
    mask: Tensor,
    seeds: list[int],
) -> Tensor:  # [B]
    noise, time = seeded_noise(seeds, clean, len(scheduler))
    predicted = predict(scheduler.add_noise(clean, noise, time), time)
    return masked_mean((predicted - scheduler.get_velocity(clean, noise, time)) ** 2, mask)


def seeds_of(batch: Batch, chosen: list[tuple[int, str]]) -> list[int]:
    return [int(batch["seed"][index]) + KINDS.index(kind) for index, kind in chosen]
