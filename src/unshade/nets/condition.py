"""IntrinsicDiffusion's condition encoder, c_m = T_m(R(I)). Names follow the released checkpoint."""

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor, nn

from unshade.nets.prior import Prior
from unshade.nets.swin import SwinHead

SLOPE = 0.2


class ResidualBlock(nn.Module):
    def __init__(self, before: int, after: int, groups: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = (
            nn.GroupNorm(groups, width, eps=1e-6) for width in (before, after)
        )
        self.conv1, self.conv2 = (
            nn.Conv2d(width, after, 3, padding=1) for width in (before, after)
        )
        self.nin_shortcut = nn.Identity() if before == after else nn.Conv2d(before, after, 1)

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.conv1(F.leaky_relu(self.norm1(features), SLOPE))
        return self.nin_shortcut(features) + self.conv2(F.leaky_relu(self.norm2(hidden), SLOPE))


class Level(nn.Module):
    def __init__(self, before: int, after: int, groups: int, halves: bool) -> None:
        super().__init__()
        self.block = nn.Sequential(
            *(ResidualBlock(width, after, groups) for width in (before, after))
        )
        self.downsample = nn.ModuleDict({"conv": nn.Conv2d(after, after, 3, 2)} if halves else {})

    def forward(self, features: Tensor) -> Tensor:
        features = self.block(features)
        return (
            self.downsample["conv"](F.pad(features, (0, 1, 0, 1))) if self.downsample else features
        )


class Trunk(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        first = width // 8  # 40 in the paper, which is also the number of groups
        self.conv_in = nn.Conv2d(3, first, 3, padding=1)
        self.down = nn.Sequential(
            *(Level(first << max(n - 1, 0), first << n, first, halves=n < 3) for n in range(4))
        )

    def forward(self, image: Tensor) -> Tensor:  # [B, 3, H, W] linear in 0..1 -> [B, C, H/8, W/8]
        return self.down(self.conv_in(image))


class ConditionEncoder(nn.Module):
    def __init__(
        self, width: int, prompts: Sequence[str], stochastic_depth: float = 0.1, prior: bool = False
    ) -> None:
        super().__init__()
        self.encoder = Trunk(width)
        self.domain_transformers = nn.ModuleDict(
            {prompt: SwinHead(width, stochastic_depth) for prompt in prompts}
        )
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)
        self.prior = Prior(width) if prior else None

    def shared(self, image: Tensor) -> Tensor:
        features = self.encoder(image)
        return features + self.prior(image) if self.prior else features

    def own(self, features: Tensor, prompt: str) -> Tensor:
        return self.domain_transformers[prompt](features)
