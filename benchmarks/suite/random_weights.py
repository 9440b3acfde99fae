"""The authors' checkpoint and Marigold's two, in their own layouts, with random weights."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
from accelerate import init_empty_weights
from diffusers import (
    AutoencoderKL,
    ControlNetModel,
    DDIMScheduler,
    MarigoldIntrinsicsPipeline,
    MarigoldNormalsPipeline,
    UNet2DConditionModel,
)
from torch import Tensor, nn
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from unshade.models import released
from unshade.models.marigold import PIPELINES
from unshade.nets.control import PROMPTS, JointControl

# Stable Diffusion 2's shapes, which both methods have.
UNET = {
    "attention_head_dim": (5, 10, 20, 20),
    "cross_attention_dim": 1024,
    "use_linear_projection": True,
}
VAE = {
    "down_block_types": ("DownEncoderBlock2D",) * 4,
    "up_block_types": ("UpDecoderBlock2D",) * 4,
    "block_out_channels": (128, 256, 512, 512),
    "layers_per_block": 2,
}
NARROW_UNET = {
    "block_out_channels": (32, 32),
    "down_block_types": ("CrossAttnDownBlock2D", "DownBlock2D"),
    "up_block_types": ("UpBlock2D", "CrossAttnUpBlock2D"),
    "layers_per_block": 1,
    "cross_attention_dim": 16,
}
NARROW_VAE = VAE | {"block_out_channels": (32,) * 4, "layers_per_block": 1}
MARIGOLD = {
    MarigoldIntrinsicsPipeline: {
        "prediction_type": "intrinsics",
        "target_properties": {"target_names": ["albedo", "shading", "residual"]},
    },
    MarigoldNormalsPipeline: {"prediction_type": "normals"},
}


def write(folder: Path, narrow: bool) -> None:
    shape, vae_shape = (NARROW_UNET, NARROW_VAE) if narrow else (UNET, VAE)
    width = shape["cross_attention_dim"]
    torch.manual_seed(0)

    @cache
    def values(size: torch.Size) -> Tensor:
        """At torch's usual scale, which keeps clear of the slow denormals and NaNs."""
        return (torch.randn(size) / (3 * size[1:].numel()) ** 0.5).bfloat16()

    def build(make: Callable[[], nn.Module]) -> Any:
        """Drawing a billion values is slow, so layers of one shape get copies."""
        with init_empty_weights():
            network = make()
        tensors = {
            name: values(empty.shape).clone()
            if empty.ndim > 1
            else torch.full(empty.shape, name.endswith("weight"), dtype=torch.bfloat16)
            for name, empty in network.named_parameters()
        }
        network.load_state_dict(network.state_dict() | tensors, assign=True)
        return network

    vae = build(lambda: AutoencoderKL(**vae_shape))
    scheduler = DDIMScheduler(
        beta_start=0.00085,
        beta_end=0.012,
        beta_schedule="scaled_linear",
        set_alpha_to_one=False,
        clip_sample=False,
        prediction_type="v_prediction",
        timestep_spacing="trailing",
        rescale_betas_zero_snr=True,
    )
    unet = build(lambda: UNet2DConditionModel(**shape))
    for name, part in (("unet", unet), ("vae", vae), ("scheduler", scheduler)):
        part.save_pretrained(folder / name)
    prompts = {prompt: torch.zeros(1, 77, width) for prompt in PROMPTS.values()}
    control = build(
        lambda: JointControl(ControlNetModel.from_unet(unet, load_weights_from_unet=False), prompts)
    )
    released.save_control(control, folder, {"base": str(folder)})
    del control

    for name, (pipeline, _) in PIPELINES.items():
        drawn = 4 * (3 if pipeline is MarigoldIntrinsicsPipeline else 1)  # latent channels
        unet.conv_in = nn.Conv2d(4 + drawn, unet.conv_in.out_channels, 3, padding=1).bfloat16()
        unet.conv_out = nn.Conv2d(unet.conv_out.in_channels, drawn, 3, padding=1).bfloat16()
        unet.register_to_config(in_channels=4 + drawn, out_channels=drawn)
        parts = unet, vae, scheduler, *text_parts(width)
        pipeline(*parts, **MARIGOLD[pipeline]).save_pretrained(folder / name)


def text_parts(width: int) -> tuple[CLIPTextModel, CLIPTokenizer]:
    """One layer will do: Marigold encodes its empty prompt once, and keeps the result."""
    words = {"<|startoftext|>": 0, "<|endoftext|>": 1}
    config = CLIPTextConfig(
        vocab_size=len(words),
        hidden_size=width,
        num_hidden_layers=1,
        bos_token_id=0,
        eos_token_id=1,
    )
    return CLIPTextModel(config), CLIPTokenizer(vocab=words, merges=[], model_max_length=77)
