"""Training IntrinsicDiffusion's joint ControlNet on a frozen base, by Eq. 7."""

import os
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from accelerate import Accelerator
from diffusers import AutoencoderKL, ControlNetModel, UNet2DConditionModel
from torch import Tensor, nn
from torch.optim import Optimizer
from transformers import CLIPTextModel, CLIPTokenizer

from unshade.core.errors import UnshadeError
from unshade.datasets.sample import LAYERS
from unshade.models.diffusion import encode_layer, schedule
from unshade.models.released import pretrained, save_control
from unshade.nets.control import PROMPTS, JointControl, velocity
from unshade.train.losses import masked_mean
from unshade.train.settings import DiffusionSettings
from unshade.train.task import Batch

UNLABELLED = 0.5  # what the autoencoder sees where a label is missing
SHRINK = 8


class DiffusionTask:
    network: nn.Module

    def __init__(self, settings: DiffusionSettings) -> None:
        self.settings, base = settings, settings.base
        self.autocast = Accelerator().autocast  # in the precision that the loop settled
        self.scheduler = schedule(base, settings.zero_snr)
        # The base stays outside `network`, and so out of checkpoints and the moving average.
        self.unet, self.vae = (
            pretrained(kind, base, subfolder=part).requires_grad_(False)
            for kind, part in ((UNet2DConditionModel, "unet"), (AutoencoderKL, "vae"))
        )
        if 2 ** (len(self.vae.config.block_out_channels) - 1) != SHRINK:
            raise UnshadeError(f"{base}: its autoencoder must shrink pictures {SHRINK} times")
        prompts = [PROMPTS[layer] for layer in settings.one_layer_each]
        self.network = self.control = JointControl(
            ControlNetModel.from_unet(self.unet),
            _embeddings(base, prompts),
            settings.encoder,
            settings.stochastic_depth,
        )

    def optimisers(self) -> list[Optimizer]:
        learning = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        return [torch.optim.AdamW(learning, self.settings.learning_rate, fused=True)]

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        _, clean, mask = self._targets(batch)
        noise, time = self._noise(batch, clean)
        predicted = self._velocity(
            network, batch, self.scheduler.add_noise(clean, noise, time), time
        )
        errors = masked_mean(
            (predicted - self.scheduler.get_velocity(clean, noise, time)) ** 2, mask
        )
        return {
            name: (errors * (batch["layer"] == LAYERS.index(name))).mean()
            for name in self.settings.one_layer_each
        }

    def pictures(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        """The photo, the guess after one step from pure noise, and the label."""
        labels, clean, _ = self._targets(batch)
        noise, time = self._noise(batch, clean)
        last = torch.full_like(time, len(self.scheduler) - 1)
        guess = -self._velocity(network, batch, noise, last) / self.vae.config.scaling_factor
        decoded = self.vae.decode(guess).sample.float() / 2 + 0.5
        return [picture.cpu() for picture in (batch["image"] ** (1 / 2.2), decoded, labels)]

    def export(self, network: nn.Module, folder: Path, provenance: dict[str, Any]) -> None:
        assert isinstance(network, JointControl)
        base = self.settings.base
        note = {"base": os.path.abspath(base) if os.path.isdir(base) else base}
        save_control(
            network, folder, note | {"zero_snr": self.settings.zero_snr, "run": provenance}
        )

    @torch.no_grad()
    def _targets(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Each sample's layer as a picture, as a latent, and the latent's mask."""
        self.unet, self.vae = (part.to(batch["image"].device) for part in (self.unet, self.vae))
        chosen = [(index, LAYERS[layer]) for index, layer in enumerate(batch["layer"].tolist())]
        mask = torch.stack([batch[f"{name}_mask"][index] for index, name in chosen])
        labels = torch.stack([encode_layer(name, batch[name][index]) for index, name in chosen])
        labels = torch.where(mask > 0, labels, UNLABELLED)
        with self.autocast():
            latents = self.vae.encode(2 * labels - 1).latent_dist.mode().float()
        return labels, latents * self.vae.config.scaling_factor, F.avg_pool2d(mask, SHRINK).floor()

    def _noise(self, batch: Batch, like: Tensor) -> tuple[Tensor, Tensor]:
        """From each sample's own seed, so that it does not matter which process has the sample."""
        generators = [torch.Generator().manual_seed(seed) for seed in batch["seed"].tolist()]
        noise = torch.stack([torch.randn(like.shape[1:], generator=g) for g in generators])
        time = torch.cat(
            [torch.randint(len(self.scheduler), (1,), generator=g) for g in generators]
        )
        return noise.to(like.device), time.to(like.device)

    def _velocity(self, network: nn.Module, batch: Batch, noisy: Tensor, time: Tensor) -> Tensor:
        prompts = [PROMPTS[LAYERS[layer]] for layer in batch["layer"].tolist()]
        residuals = network(batch["image"], prompts, noisy, time)
        with self.autocast():
            return velocity(self.unet, noisy, time, self.control.text(prompts), residuals).float()


@torch.no_grad()
def _embeddings(base: str, prompts: list[str]) -> dict[str, Tensor]:
    tokenizer = pretrained(CLIPTokenizer, base, subfolder="tokenizer")
    encoder = pretrained(CLIPTextModel, base, subfolder="text_encoder")
    ids = tokenizer(prompts, padding="max_length", return_tensors="pt").input_ids
    states = encoder(ids).last_hidden_state.float()
    return {prompt: state[None].clone() for prompt, state in zip(prompts, states, strict=True)}
