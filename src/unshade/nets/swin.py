"""A SwinV2 head at one resolution (Liu et al., 2022). Names follow the released checkpoint."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WINDOW, HEADS = 8, 8
GROUPS, BLOCKS = 2, 4
APART = -100.0  # the logit between tokens that only the cyclic shift brought together


class WindowAttention(nn.Module):
    relative_coords_table: Tensor
    relative_position_index: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv, self.proj = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width)
        self.q_bias, self.v_bias = (nn.Parameter(torch.zeros(width)) for _ in range(2))
        self.logit_scale = nn.Parameter(torch.full((HEADS, 1, 1), math.log(10)))
        self.cpb_mlp = nn.Sequential(
            nn.Linear(2, 512), nn.ReLU(), nn.Linear(512, HEADS, bias=False)
        )
        steps = torch.arange(1 - WINDOW, WINDOW)
        spaced = steps.sign() * torch.log2(1 + 8 * steps.abs() / (WINDOW - 1)) / 3
        table = torch.cartesian_prod(spaced, spaced).view(1, len(steps), len(steps), 2)
        self.register_buffer("relative_coords_table", table)
        places = torch.cartesian_prod(torch.arange(WINDOW), torch.arange(WINDOW))
        down, across = (places[:, None] - places + WINDOW - 1).unbind(-1)
        self.register_buffer("relative_position_index", down * len(steps) + across)

    def forward(self, windows: Tensor, mask: Tensor | None) -> Tensor:  # [B, N, 64, C], [N, 64, 64]
        bias = torch.cat([self.q_bias, torch.zeros_like(self.q_bias), self.v_bias])
        projected = F.linear(windows, self.qkv.weight, bias).chunk(3, dim=-1)
        query, key, value = (
            x.unflatten(-1, (HEADS, -1)).transpose(2, 3).contiguous() for x in projected
        )
        sharpness = self.logit_scale.clamp_max(math.log(100)).exp()
        logits = (F.normalize(query, dim=-1) * sharpness) @ F.normalize(key, dim=-1).mT
        table = 16 * self.cpb_mlp(self.relative_coords_table).view(-1, HEADS).sigmoid()
        logits = logits + table[self.relative_position_index].permute(2, 0, 1)
        if mask is not None:
            logits = logits + mask[:, None]
        return self.proj((logits.softmax(-1).to(value.dtype) @ value).transpose(2, 3).flatten(3))


class SwinBlock(nn.Module):
    def __init__(self, width: int, skipping: float) -> None:
        super().__init__()
        self.attn, self.skipping = WindowAttention(width), skipping
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)}
        )
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        for norm in (self.norm1, self.norm2):  # so that the block starts as an identity
            nn.init.zeros_(norm.weight)

    def forward(self, tokens: Tensor, mask: Tensor | None) -> Tensor:  # [B, H, W, C]
        """With a mask, the windows are shifted by half."""
        shift = 0 if mask is None else WINDOW // 2
        attended = self.attn(_windows(tokens.roll((-shift, -shift), (1, 2))), mask)
        batch, height, width, channels = tokens.shape
        attended = attended.view(batch, height // WINDOW, width // WINDOW, WINDOW, WINDOW, channels)
        attended = attended.transpose(2, 3).reshape(tokens.shape).roll((shift, shift), (1, 2))
        tokens = tokens + self._sometimes(self.norm1(attended))
        return tokens + self._sometimes(
            self.norm2(self.mlp["fc2"](F.gelu(self.mlp["fc1"](tokens))))
        )

    def _sometimes(self, branch: Tensor) -> Tensor:
        """Stochastic depth."""
        return branch * F.dropout(
            branch.new_ones(len(branch), 1, 1, 1), self.skipping, self.training
        )


class SwinGroup(nn.Module):
    def __init__(self, width: int, skipping: list[float]) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(SwinBlock(width, share) for share in skipping)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        for index, block in enumerate(self.blocks):
            tokens = block(tokens, mask if index % 2 else None)
        return tokens


class SwinHead(nn.Module):
    def __init__(self, width: int, stochastic_depth: float) -> None:
        super().__init__()
        shares = torch.linspace(0, stochastic_depth, GROUPS * BLOCKS, device="cpu").view(GROUPS, -1)
        self.patch_embed = nn.ModuleDict({"norm": nn.LayerNorm(width)})
        self.layers = nn.ModuleList(SwinGroup(width, group) for group in shares.tolist())
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(GROUPS))

    def forward(self, features: Tensor) -> Tensor:  # [B, C, H, W], sides in multiples of 8
        tokens, mask = self.patch_embed["norm"](features.permute(0, 2, 3, 1)), _shift_mask(features)
        for group, norm in zip(self.layers, self.norms, strict=True):
            tokens = norm(group(tokens, mask))
        return tokens.permute(0, 3, 1, 2)


def _windows(tokens: Tensor) -> Tensor:  # [B, H, W, C] -> [B, N, 64, C]
    split = tokens.unflatten(2, (-1, WINDOW)).unflatten(1, (-1, WINDOW))
    return split.transpose(2, 3).flatten(3, 4).flatten(1, 2)


def _shift_mask(features: Tensor) -> Tensor:
    rows, columns = (
        torch.arange(side, device=features.device) >= side - WINDOW // 2
        for side in features.shape[2:]
    )
    wrapped = _windows((2 * rows[:, None] + columns)[None, ..., None])[0]
    return APART * (wrapped != wrapped.mT).to(features.dtype)
