"""IntrinsicDiffusion (Luo et al., 2024): a frozen latent diffusion model, steered to each layer."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from diffusers import DDIMScheduler
from torch import Tensor, nn

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.core.geometry import normalise
from unshade.core.progress import Bar
from unshade.models.diffusers_layout import pretrained, pretrained_network
from unshade.models.options import RELEASED_FOLDER, RESOLUTION, ModelOptions
from unshade.models.released import base_of, load_control
from unshade.models.sampled import Drawn, SampledModel
from unshade.nets.control import PROMPTS, velocity

STEPS, SAMPLES = 20, 4
SCHEDULE_RULES = {
    "prediction_type": "v_prediction",
    "timestep_spacing": "trailing",
    "clip_sample": False,
}


def schedule(base: str, zero_snr: bool = True) -> Any:
    """The base's own betas under the paper's rules, whatever the base was trained to predict."""
    return pretrained(
        DDIMScheduler,
        base,
        subfolder="scheduler",
        rescale_betas_zero_snr=zero_snr,
        **SCHEDULE_RULES,
    )


def denoise(
    predict: Callable[[Tensor, Tensor], Tensor],  # the velocity, from latents and their time step
    scheduler: Any,
    latents: Tensor,
    steps: int,
) -> Tensor:
    """DDIM, as a rotation from noise to signal (Salimans and Ho, 2022).

    The scheduler's own step misses the next time unless `steps` divides the schedule's length.
    """
    scheduler.set_timesteps(steps, latents.device)
    times = scheduler.timesteps[:steps]  # for some counts, rounding adds one at -1
    signals = [*scheduler.alphas_cumprod[times.cpu()].tolist(), scheduler.final_alpha_cumprod]
    turns = -np.diff([math.acos(math.sqrt(signal)) for signal in signals])
    for time, turn in zip(times, turns, strict=True):
        latents = math.cos(turn) * latents - math.sin(turn) * predict(latents, time)
    return latents


def to_pictures(vae: Any, latents: Tensor) -> Tensor:  # about 0..1, not clipped
    return vae.decode(latents / vae.config.scaling_factor).sample.float() / 2 + 0.5


def encode_layer(name: str, layer: Tensor) -> Tensor:
    """As the picture in 0..1 that the model generates (Section 3.3)."""
    if name == "shading":
        return 1 - 1 / (1 + layer.clamp_min(0))
    return ((layer + 1) / 2 if name == "normals" else layer).clamp(0, 1)


def decode_layer(name: str, picture: Array) -> Array:
    if name == "shading":
        return 1 / np.maximum(1 - picture, 1e-5) - 1
    return normalise(2 * picture - 1) if name == "normals" else picture


def first_noise(seed: int, layer: str, sample: int, shape: tuple[int, ...]) -> Tensor:
    """It depends on nothing else: not on the device, the batch or the photos before."""
    rng = np.random.default_rng([seed, list(PROMPTS).index(layer), sample])
    return torch.from_numpy(rng.standard_normal(shape, np.float32))


class Remembered(nn.Module):
    """A projection of the prompt, which is the same tensor at every step."""

    def __init__(self, projection: Any) -> None:
        super().__init__()
        self.projection = projection
        self.last: tuple[Tensor, Tensor] | None = None

    def forward(self, text: Tensor) -> Tensor:
        if not (last := self.last) or last[0] is not text:
            self.last = last = text, self.projection(text)
        return last[1]


class DiffusionModel(SampledModel):
    def __init__(self, options: ModelOptions, name: str = "diffusion") -> None:
        folder = Path(options.weights or RELEASED_FOLDER)
        control, note = load_control(folder)
        super().__init__(name, options, note.get("resolution", RESOLUTION))
        self.control = control.to(self.device, self.dtype)
        base = options.base or base_of(folder, note)
        self.scheduler = schedule(base, note.get("zero_snr", True))
        self.unet, self.vae = (
            pretrained_network(base, part, dtype=self.dtype).to(self.device)
            for part in ("unet", "vae")
        )
        for field in ("block_out_channels", "cross_attention_dim", "in_channels"):
            if not np.array_equal(self.unet.config[field], control.controlnet.config[field]):
                raise UnshadeError(f"{base}: not the base of these weights; its {field} differs")
        self.vae.encoder = None
        for module in [*self.unet.modules(), *control.modules()]:
            if getattr(module, "is_cross_attention", False):
                module.to_k, module.to_v = Remembered(module.to_k), Remembered(module.to_v)

    def networks(self) -> Iterable[nn.Module]:
        return self.control, self.unet, self.vae

    @torch.inference_mode()
    def draw(self, image: Array) -> dict[str, Drawn]:
        options = self.options
        drawn: dict[str, Drawn] = {}
        names = [
            n for n in PROMPTS if n in options.layers and PROMPTS[n] in self.control.embeddings
        ]
        samples, steps = options.samples or SAMPLES, options.steps or STEPS
        pixels = torch.from_numpy(image).permute(2, 0, 1)[None].to(self.device, self.dtype)
        features = self.control.encoder.shared(pixels)
        shape = self.unet.config.in_channels, *features.shape[2:]
        with Bar(total=len(names) * samples * steps, unit="step", disable=None, leave=False) as bar:
            for name in names:
                condition = self.control.encoder.own(features, PROMPTS[name])
                noise = torch.stack(
                    [first_noise(options.seed, name, n, shape) for n in range(samples)]
                )
                # A CPU gains nothing from a batch, and would pay for it in memory.
                batches = noise.split(1 if self.device.type == "cpu" else SAMPLES)
                latents = torch.cat(
                    [self._denoise(x, name, condition, steps, bar) for x in batches]
                )
                pictures = np.array([self._picture(latent) for latent in latents])
                spread = pictures.std(axis=0, ddof=1).mean(axis=2) if samples > 1 else None
                drawn[name] = Drawn(decode_layer(name, pictures.mean(axis=0)), spread)
        return drawn

    def _denoise(self, noise: Tensor, name: str, condition: Tensor, steps: int, bar: Any) -> Tensor:
        text = self.control.text([PROMPTS[name]] * len(noise))

        def predict(latents: Tensor, time: Tensor) -> Tensor:
            noisy = latents.to(self.dtype)
            residuals = self.control.steer(noisy, time, text, condition)
            bar.update(len(noise))
            return velocity(self.unet, noisy, time, text, residuals).float()

        return denoise(predict, self.scheduler, noise.to(self.device), steps)

    def _picture(self, latent: Tensor) -> Array:  # -> [h, w, 3] in 0..1
        decoded = to_pictures(self.vae, latent[None].to(self.dtype))[0]
        picture = decoded.permute(1, 2, 0).cpu().numpy()
        # An overflow must not pass for white.
        return np.where(np.isfinite(picture), picture.clip(0, 1), np.nan)
