"""DINOv2's vision transformer, on 16-pixel patches of any grid.

It is written out here so that saved tensors keep their names from release to release, and so
that the patch grid stays dynamic in ONNX.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from unshade.core.colour import LOG_FLOOR

PATCH = 16
HEAD_WIDTH = 64
PRETRAINED_GRID = 37


def log_and_imagenet(image: Tensor) -> Tensor:  # [B, 3, H, W] linear -> [B, 6, H, W]
    """The photo as the backbone takes it, then its log, in which albedo and shading add up."""
    mean, spread = image.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    log_image = torch.log(image + LOG_FLOOR)
    # A plain power is close enough to the sRGB curve that the backbone was trained on.
    encoded = (torch.exp(log_image / 2.2) * 1.06 - 0.06 - mean) / spread
    both = torch.cat([encoded, 0.6 * log_image + 1.2], 1)
    return both.contiguous(memory_format=torch.channels_last)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width, eps=1e-6)
        self.qkv = nn.Linear(width, 3 * width)
        self.project = nn.Linear(width, width)
        self.attention_scale = nn.Parameter(torch.full((width,), 0.3))
        self.mlp_norm = nn.LayerNorm(width, eps=1e-6)
        self.expand = nn.Linear(width, 4 * width)
        self.contract = nn.Linear(4 * width, width)
        self.mlp_scale = nn.Parameter(torch.full((width,), 0.3))

    def forward(self, tokens: Tensor) -> Tensor:  # [B, N, C]
        qkv = self.qkv(self.attention_norm(tokens)).chunk(3, dim=-1)
        query, key, value = (x.unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2) for x in qkv)
        if tokens.is_cpu:  # in bfloat16 this trains over twice as fast as the fused CPU kernel
            attended = (query * HEAD_WIDTH**-0.5 @ key.mT).softmax(-1) @ value
        else:
            attended = F.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.attention_scale * self.project(attended.transpose(1, 2).flatten(2))
        return tokens + self.mlp_scale * self.contract(F.gelu(self.expand(self.mlp_norm(tokens))))


class Dinov2(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, width, PATCH, PATCH)
        self.class_token = nn.Parameter(torch.zeros(1, 1, width))
        self.positions = nn.Parameter(torch.zeros(1, width, PRETRAINED_GRID, PRETRAINED_GRID))
        self.blocks = nn.ModuleList(Block(width) for _ in range(depth))

    def forward(self, image: Tensor) -> list[Tensor]:
        """Each block's tokens [B, 1 + N, C], class token first. The image is as for ImageNet."""
        grid = self.patches(image)
        grid = grid + F.interpolate(self.positions, grid.shape[2:], mode="bilinear")
        tokens = torch.cat([self.class_token.expand(grid.shape[0], -1, -1), grid.flatten(2).mT], 1)
        outputs = []
        for block in self.blocks:
            tokens = block(tokens)
            outputs.append(tokens)
        return outputs

    def grids(self, image: Tensor, taps: Sequence[int]) -> list[Tensor]:
        """Those blocks' tokens as maps [B, C, H / 16, W / 16], each token standardised."""
        depths, size = self(image), [side // PATCH for side in image.shape[2:]]
        tokens = (F.layer_norm(depths[tap][:, 1:], depths[tap].shape[2:]) for tap in taps)
        return [part.unflatten(1, size).permute(0, 3, 1, 2) for part in tokens]

    def load_published(self, published: dict[str, Tensor]) -> None:
        """Take the tensors of a DINOv2 `model.safetensors` from the hub."""
        positions = published["embeddings.position_embeddings"]
        kernel = published["embeddings.patch_embeddings.projection.weight"]
        # Shrinking a 16-pixel patch to DINOv2's 14 is linear, so it folds into the kernel.
        side = kernel.shape[-1]
        shrink = torch.eye(PATCH).repeat_interleave(side, 0).unflatten(0, (side, PATCH)).mean(1)
        state = {
            "patches.weight": shrink.T @ kernel @ shrink,
            "patches.bias": published["embeddings.patch_embeddings.projection.bias"],
            "class_token": published["embeddings.cls_token"] + positions[:, :1],
            "positions": positions[:, 1:].mT.unflatten(2, (PRETRAINED_GRID, PRETRAINED_GRID)),
        }
        layers = {
            "attention_norm": ["norm1"],
            "qkv": [f"attention.attention.{part}" for part in ("query", "key", "value")],
            "project": ["attention.output.dense"],
            "mlp_norm": ["norm2"],
            "expand": ["mlp.fc1"],
            "contract": ["mlp.fc2"],
        }
        for index in range(len(self.blocks)):
            ours, theirs = f"blocks.{index}", f"encoder.layer.{index}"
            state[f"{ours}.attention_scale"] = published[f"{theirs}.layer_scale1.lambda1"]
            state[f"{ours}.mlp_scale"] = published[f"{theirs}.layer_scale2.lambda1"]
            for name, sources in layers.items():
                for kind in ("weight", "bias"):
                    state[f"{ours}.{name}.{kind}"] = torch.cat(
                        [published[f"{theirs}.{s}.{kind}"] for s in sources]
                    )
        self.load_state_dict(state)
