"""Training IntrinsicDiffusion's joint ControlNet on a frozen base, by Eq. 7."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from diffusers import ControlNetModel
from torch import Tensor, nn
from torch.optim import Optimizer
from transformers import CLIPTokenizer

from unshade.core.errors import UnshadeError
from unshade.datasets.sample import LAYERS
from unshade.models.diffusers_layout import copy_base, pretrained, pretrained_network
from unshade.models.diffusion import schedule, to_pictures
from unshade.models.options import PAPER_BASE, RELEASED_CONFIG
from unshade.models.released import base_of, fetch_prior, load_control, save_control
from unshade.nets.control import PROMPTS, JointControl, velocity
from unshade.train.latents import SHRINK, pictures_of, seeded_noise, to_latents, velocity_errors
from unshade.train.monitor import colour_picture
from unshade.train.optimisers import muon_and_adam
from unshade.train.settings import DiffusionSettings
from unshade.train.task import Batch, Task


class DiffusionTask(Task):
    def __init__(self, settings: DiffusionSettings) -> None:
        self.settings = settings
        self.autocast = Accelerator().autocast  # in the precision that the loop settled
        init = settings.init
        if init and not (init / RELEASED_CONFIG).is_file():
            raise UnshadeError(f"{init}: holds no ControlNet to go on from; a base goes in --base")
        earlier, note = load_control(init) if init else (None, {})
        unnamed = settings.base in ("", PAPER_BASE)
        self.base = base = base_of(init, note) if init and unnamed else settings.base
        if not base:
            raise UnshadeError("name the run of small-base with --base")
        self.runs = note.get("runs", [note["run"]] if "run" in note else [])
        self.scheduler = schedule(base, settings.zero_snr)
        # The base stays outside `network`, and so out of checkpoints and the moving average.
        self.unet, self.vae = (
            pretrained_network(base, part).requires_grad_(False) for part in ("unet", "vae")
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
        if earlier:
            theirs = earlier.kind, set(earlier.embeddings), note.get("zero_snr", True)
            if theirs != (settings.encoder, set(prompts), settings.zero_snr):
                raise UnshadeError(f"{init}: has another encoder or schedule, or other layers")
            self.control.load_state_dict(earlier.state_dict())
        else:
            fetch_prior(self.control)

    def optimisers(self) -> list[Optimizer]:
        if self.settings.optimiser == "muon":
            return muon_and_adam(self.network, self.settings.learning_rate)
        learning = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        return [torch.optim.AdamW(learning, self.settings.learning_rate, fused=True)]

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        _, clean, mask = self._targets(batch)
        predict = partial(self._velocity, network, batch)
        errors = velocity_errors(predict, self.scheduler, clean, mask, batch["seed"].tolist())
        return {
            name: (errors * (batch["layer"] == LAYERS.index(name))).mean()
            for name in self.settings.one_layer_each
        }

    def pictures(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        """The photo, the guess after one step from pure noise, and the label."""
        labels, clean, _ = self._targets(batch)
        noise, time = seeded_noise(batch["seed"].tolist(), clean)
        guess = -self._velocity(network, batch, noise, time + len(self.scheduler) - 1)
        columns = colour_picture(batch["image"]), to_pictures(self.vae, guess), labels
        return [picture.cpu() for picture in columns]

    def export(self, network: nn.Module, folder: Path, provenance: dict[str, Any]) -> None:
        assert isinstance(network, JointControl)
        base, small = self.base, self.settings.small
        if small and os.path.isdir(base):
            copy_base(Path(base), folder / "base")
            base = "./base"
        elif os.path.isdir(base):
            base = os.path.abspath(base)
        note = {"base": base, "zero_snr": self.settings.zero_snr, "runs": [*self.runs, provenance]}
        if small:  # beyond this it gains little, having never seen a large picture
            note["resolution"] = 2 * max(self.settings.size)
        save_control(network, folder, note, half=small)

    def _targets(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Each sample's layer as a picture, as a latent, and the latent's mask."""
        self.unet, self.vae = (part.to(batch["image"].device) for part in (self.unet, self.vae))
        chosen = [(index, LAYERS[layer]) for index, layer in enumerate(batch["layer"].tolist())]
        labels, mask = pictures_of(batch, chosen)
        with self.autocast():
            return labels, *to_latents(self.vae, labels, mask)

    def _velocity(self, network: nn.Module, batch: Batch, noisy: Tensor, time: Tensor) -> Tensor:
        prompts = [PROMPTS[LAYERS[layer]] for layer in batch["layer"].tolist()]
        noisy = noisy.contiguous(memory_format=torch.channels_last)
        residuals = network(batch["image"], prompts, noisy, time)
        with self.autocast():
            return velocity(self.unet, noisy, time, self.control.text(prompts), residuals).float()


@torch.no_grad()
def _embeddings(base: str, prompts: list[str]) -> dict[str, Tensor]:
    tokenizer = pretrained(CLIPTokenizer, base, subfolder="tokenizer")
    encoder = pretrained_network(base, "text_encoder", dtype=torch.float32)
    if len(tokenizer) != encoder.config.vocab_size:  # without its files, it loads as an empty one
        raise UnshadeError(f"{base}: its tokenizer is missing, or not that of its text encoder")
    ids = tokenizer(prompts, padding="max_length", return_tensors="pt").input_ids
    states = encoder(ids).last_hidden_state
    return {prompt: state[None].clone() for prompt, state in zip(prompts, states, strict=True)}
