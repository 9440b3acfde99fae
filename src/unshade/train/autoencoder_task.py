"""Training a small base's autoencoder, on photos and on layers as pictures."""

from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderKL
from torch import Tensor, nn
from torch.optim import Optimizer

from unshade.models.diffusers_layout import save_base
from unshade.train.latents import encoded, every_picture, pictures_of, seeded_noise, seeds_of
from unshade.train.losses import gradient_loss, masked_mean
from unshade.train.optimisers import muon_and_adam
from unshade.train.settings import AutoencoderSettings
from unshade.train.task import Batch, Task

# The posterior's spread is fixed, so the KL term is the latents' power. A channel then gets as much
# power as it matters, and an error in the latents is much like one in the picture.
SPREAD, KL_WEIGHT = 0.03, 0.004


class NoisyAutoencoder(nn.Module):
    power: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.vae = AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 4,
            up_block_types=("UpDecoderBlock2D",) * 4,
            block_out_channels=(16, 16, 48, 64),
            latent_channels=12,
            norm_num_groups=1,  # more groups would tie each colour to the rest of the picture
            mid_block_add_attention=False,
        )
        self.register_buffer("power", torch.ones(()))

    def forward(self, pictures: Tensor, seeds: list[int]) -> tuple[Tensor, Tensor]:
        latents = encoded(self.vae, pictures)
        power = latents.square().mean()
        if self.training:
            self.power.lerp_(power.detach(), 0.1)
        noisy = latents + SPREAD * seeded_noise(seeds, latents)[0]
        return self.vae.decode(noisy).sample.float().contiguous() / 2 + 0.5, power


class AutoencoderTask(Task):
    def __init__(self, settings: AutoencoderSettings) -> None:
        self.settings, self.network = settings, NoisyAutoencoder()

    def optimisers(self) -> list[Optimizer]:
        return muon_and_adam(self.network, self.settings.learning_rate)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        chosen = every_picture(batch)
        pictures, mask = pictures_of(batch, chosen)
        decoded, power = network(pictures, seeds_of(batch, chosen))
        return {
            "picture": masked_mean((decoded - pictures).abs(), mask).mean(),
            "edges": gradient_loss(decoded - pictures, mask, scales=2).mean(),
            "latents": KL_WEIGHT * power,
        }

    def pictures(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        chosen = every_picture(batch)
        pictures = pictures_of(batch, chosen)[0]
        return [pictures.cpu(), network(pictures, seeds_of(batch, chosen))[0].cpu()]

    def export(self, network: nn.Module, folder: Path, provenance: dict[str, Any]) -> None:
        assert isinstance(network, NoisyAutoencoder)
        network.vae.register_to_config(scaling_factor=float(network.power**-0.5))
        save_base({"vae": network.vae}, folder, [provenance])
