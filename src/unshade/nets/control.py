"""The joint ControlNet of IntrinsicDiffusion: all of the system that is trained."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from diffusers import ControlNetModel
from diffusers.models.controlnets.controlnet import ControlNetConditioningEmbedding
from torch import Tensor, nn

from unshade.nets.condition import ConditionEncoder

PROMPTS = {"albedo": "albedo", "shading": "shading", "normals": "surface normal"}
ENCODER_PREFIX = "controlnet_cond_embedding."
Residuals = tuple[list[Tensor], Tensor]  # for the U-Net's skips, and for its middle


class StockEncoder(ControlNetConditioningEmbedding):
    """ControlNet's own encoder, which has no part for each layer: an ablation of Table 3."""

    def shared(self, image: Tensor) -> Tensor:
        return self(image)

    def own(self, features: Tensor, prompt: str) -> Tensor:
        return features


class JointControl(nn.Module):
    def __init__(
        self,
        controlnet: Any,  # a ControlNetModel
        embeddings: Mapping[str, Tensor],  # by prompt, each [1, tokens, C]
        kind: str = "swinv2",
        stochastic_depth: float = 0.1,
    ) -> None:
        super().__init__()
        config, self.kind = controlnet.config, kind
        width = config.block_out_channels[0]
        self.encoder: ConditionEncoder | StockEncoder = (
            StockEncoder(width, block_out_channels=config.conditioning_embedding_out_channels)
            if kind == "original"
            else ConditionEncoder(
                width, list(embeddings), stochastic_depth, kind == "swinv2-dinov2"
            )
        )
        # The condition arrives encoded, so that one pass of the encoder serves every step and seed.
        controlnet.controlnet_cond_embedding = nn.Identity()
        self.controlnet = controlnet
        self.embeddings = nn.ParameterDict(embeddings).requires_grad_(False)

    @classmethod
    def from_config(cls, config: dict[str, Any], embeddings: Mapping[str, Tensor]) -> JointControl:
        stock = {key: value for key, value in config.items() if "conditioning_model" not in key}
        kind = config.get("conditioning_model_type", "swinv2")
        return cls(ControlNetModel.from_config(stock), embeddings, kind)

    def steer(self, noisy: Tensor, time: Tensor, text: Tensor, condition: Tensor) -> Residuals:
        return self.controlnet(noisy, time, text, condition, return_dict=False)

    def forward(
        self, image: Tensor, prompts: Sequence[str], noisy: Tensor, time: Tensor
    ) -> Residuals:
        """For training, where each sample has its own prompt."""
        features = self.encoder.shared(image)
        condition = torch.zeros_like(features, dtype=torch.float32)
        for prompt in self.embeddings:
            chosen = [index for index, own in enumerate(prompts) if own == prompt]
            if chosen:
                condition[chosen] = self.encoder.own(features[chosen], prompt).float()
            else:  # distributed training wants a gradient for every head
                condition = condition + 0 * self.encoder.own(features[:1], prompt).mean()
        return self.steer(noisy, time, self.text(prompts), condition)

    def text(self, prompts: Sequence[str]) -> Tensor:
        return torch.cat([self.embeddings[prompt] for prompt in prompts])

    def released_state(self) -> dict[str, Tensor]:
        """Its tensors under the names that the authors' file has."""
        state = self.controlnet.state_dict() | self.encoder.state_dict(prefix=ENCODER_PREFIX)
        return {name: tensor for name, tensor in state.items() if ".prior.backbone." not in name}

    def load_released(self, state: Mapping[str, Tensor]) -> None:
        ours = {k.removeprefix(ENCODER_PREFIX): v for k, v in state.items() if ENCODER_PREFIX in k}
        self.encoder.load_state_dict(self.encoder.state_dict() | ours, assign=True)
        stock = {key: value for key, value in state.items() if ENCODER_PREFIX not in key}
        self.controlnet.load_state_dict(stock, assign=True)


def velocity(unet: Any, noisy: Tensor, time: Tensor, text: Tensor, residuals: Residuals) -> Tensor:
    """v_theta of Eq. 7."""
    skips, middle = residuals
    return unet(
        noisy,
        time,
        text,
        down_block_additional_residuals=[skip.to(noisy.dtype) for skip in skips],
        mid_block_additional_residual=middle.to(noisy.dtype),
    ).sample
