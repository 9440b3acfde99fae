"""What a frozen DINOv2 makes of a photo: it stands in for the prior that a small base lacks."""

import torch
from torch import Tensor, nn

from unshade.nets.convolution import Conv
from unshade.nets.dinov2 import Dinov2, log_and_imagenet

WIDTH, DEPTH, TAPS = 384, 12, (2, 5, 8, 11)


class Prior(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.backbone = Dinov2(WIDTH, DEPTH).requires_grad_(False)
        self.from_tokens = nn.Sequential(
            Conv(len(TAPS) * WIDTH, 4 * width, 1),
            nn.GELU(),
            Conv(4 * width, 4 * width, 1),
            nn.PixelShuffle(2),
        )
        # Tokens are 16 pixels wide, and the trunk normalises away the photo's levels.
        self.from_pixels = nn.Sequential(
            Conv(6, width // 2, 4, 2),
            nn.GELU(),
            Conv(width // 2, width, 4, 2),
            nn.GELU(),
            Conv(width, width, 2, 2),
        )

    def forward(self, image: Tensor) -> Tensor:  # [B, 3, H, W] linear -> [B, C, H/8, W/8]
        both = log_and_imagenet(image)
        tokens = torch.cat(self.backbone.grids(both[:, :3], TAPS), 1)
        return self.from_tokens(tokens) + self.from_pixels(both)
