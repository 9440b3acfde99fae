"""Training a small base's U-Net and text encoder: Eq. 3, with v-prediction and zero SNR."""

import string
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from diffusers import DDIMScheduler, UNet2DConditionModel
from torch import Tensor, nn
from torch.optim import Optimizer
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from unshade.core.errors import UnshadeError
from unshade.models.diffusers_layout import pretrained_network, save_base
from unshade.models.diffusion import SCHEDULE_RULES, denoise, to_pictures
from unshade.models.released import read_note
from unshade.nets.control import PROMPTS
from unshade.train.latents import (
    KINDS,
    every_picture,
    pictures_of,
    seeded_noise,
    seeds_of,
    to_latents,
    velocity_errors,
)
from unshade.train.optimisers import muon_and_adam
from unshade.train.settings import BaseSettings
from unshade.train.task import Batch, Task

TEXT_WIDTH, TOKENS = 32, 16
# Noisier than Stable Diffusion's. At low noise the latent gives the answer away, and a ControlNet
# on a short budget would learn little about the photo from most of its samples.
LAST_BETA = 0.03


def letter_tokenizer() -> Any:
    letters = [letter + end for end in ("", "</w>") for letter in string.ascii_lowercase]
    words = ["<|startoftext|>", "<|endoftext|>", *letters]
    vocabulary = {word: index for index, word in enumerate(words)}
    return CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=TOKENS)


class PromptedUnet(nn.Module):
    ids: Tensor

    def __init__(self, channels: int, tokenizer: Any) -> None:
        super().__init__()
        self.unet = UNet2DConditionModel(
            in_channels=channels,
            out_channels=channels,
            block_out_channels=(64, 96, 96),
            down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "DownBlock2D"),
            up_block_types=("UpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
            layers_per_block=1,
            attention_head_dim=3,  # in diffusers, the number of heads
            cross_attention_dim=TEXT_WIDTH,
            norm_num_groups=4,
            use_linear_projection=True,
        )
        self.text_encoder = CLIPTextModel(
            CLIPTextConfig(
                vocab_size=len(tokenizer),
                hidden_size=TEXT_WIDTH,
                intermediate_size=TEXT_WIDTH,
                num_hidden_layers=1,
                num_attention_heads=2,
                max_position_embeddings=TOKENS,
                bos_token_id=0,
                eos_token_id=1,
            )
        )
        prompts = [PROMPTS.get(kind, kind) for kind in KINDS]
        ids = tokenizer(prompts, padding="max_length", return_tensors="pt").input_ids
        self.register_buffer("ids", ids)

    def forward(self, noisy: Tensor, time: Tensor, kinds: list[str]) -> Tensor:
        text = self.text_encoder(self.ids).last_hidden_state[[KINDS.index(k) for k in kinds]]
        noisy = noisy.contiguous(memory_format=torch.channels_last)
        return self.unet(noisy, time, text).sample.float()


class BaseTask(Task):
    def __init__(self, settings: BaseSettings) -> None:
        if not settings.init:
            raise UnshadeError("name the run of small-autoencoder with --init")
        self.settings, self.runs = settings, read_note(settings.init).get("runs", [])
        self.autocast = Accelerator().autocast  # in the precision that the loop settled
        self.vae = pretrained_network(str(settings.init), "vae")
        self.scheduler = DDIMScheduler(
            beta_end=LAST_BETA, rescale_betas_zero_snr=True, **SCHEDULE_RULES
        )
        self.tokenizer = letter_tokenizer()
        self.network = PromptedUnet(self.vae.config.latent_channels, self.tokenizer)

    def optimisers(self) -> list[Optimizer]:
        return muon_and_adam(self.network, self.settings.learning_rate)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        kinds, clean, mask, seeds = self._targets(batch)
        errors = velocity_errors(partial(network, kinds=kinds), self.scheduler, clean, mask, seeds)
        return {"velocity": errors.mean()}

    def pictures(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        """What it draws for each picture's prompt, and that picture."""
        kinds, clean, _, seeds = self._targets(batch)
        noise, _ = seeded_noise(seeds, clean)
        latents = denoise(partial(network, kinds=kinds), self.scheduler, noise, 10)
        return [to_pictures(self.vae, part).cpu() for part in (latents, clean)]

    def export(self, network: nn.Module, folder: Path, provenance: dict[str, Any]) -> None:
        parts = dict(network.named_children())
        parts |= {"vae": self.vae, "scheduler": self.scheduler, "tokenizer": self.tokenizer}
        save_base(parts, folder, [*self.runs, provenance])

    def _targets(self, batch: Batch) -> tuple[list[str], Tensor, Tensor, list[int]]:
        chosen = every_picture(batch)
        with self.autocast():
            clean, mask = to_latents(
                self.vae.to(batch["image"].device), *pictures_of(batch, chosen)
            )
        return [kind for _, kind in chosen], clean, mask, seeds_of(batch, chosen)
