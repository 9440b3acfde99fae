"""NIID-Net (Luo et al., 2020), narrow, with a frozen DINOv2 in place of SENet-154."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from unshade.nets.convolution import Conv, resized
from unshade.nets.dinov2 import Dinov2, log_and_imagenet


@dataclass(frozen=True)
class NiidShape:
    backbone_width: int = 384
    backbone_depth: int = 12
    taps: tuple[int, ...] = (2, 5, 8, 11)
    widths: tuple[int, ...] = (16, 32, 48, 96, 192)  # from full size down to 1/16


class NiidLayers(NamedTuple):
    reflectance: Tensor  # [B, 3, H, W]
    shading: Tensor  # [B, 1, H, W]
    normals: Tensor  # [B, 3, H, W] of unit length
    lighting: Tensor  # [B, 3, H, W] the light that arrives, summed into one vector


def conv_norm(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        Conv(inputs, outputs, size, stride), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class UpProjection(nn.Module):
    """Doubles the size. The paper's 5 x 5 kernels after the resize are 3 x 3 before it here."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = conv_norm(inputs, outputs)
        self.second = nn.Sequential(Conv(outputs, outputs), nn.BatchNorm2d(outputs))
        self.shortcut = nn.Sequential(Conv(inputs, outputs, 1), nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        merged = F.relu(self.second(self.first(x)) + self.shortcut(x))
        return resized(merged, scale=2)


class NormalModule(nn.Module):
    """The normal estimation module: encoder, decoder, fusion of scales and refinement."""

    def __init__(self, shape: NiidShape) -> None:
        super().__init__()
        self.taps, depth = shape.taps, shape.backbone_width
        full, half, quarter, eighth, sixteenth = shape.widths
        self.backbone = Dinov2(depth, shape.backbone_depth).requires_grad_(False)
        # A transformer has one scale, so the finer features come from a stem and early blocks.
        self.stem = nn.ModuleList(
            [
                nn.Sequential(conv_norm(6, half, 4, 2), conv_norm(half, quarter, 4, 2)),
                conv_norm(quarter, eighth, 4, 2),
            ]
        )
        self.unpatch = nn.ModuleList(
            nn.Sequential(Conv(depth, width * scale**2, 1, gain=0.5), nn.PixelShuffle(scale))
            for width, scale in ((quarter, 4), (eighth, 2))
        )
        self.deepest = nn.Sequential(
            conv_norm(len(shape.taps) * depth, sixteenth, 1), conv_norm(sixteenth, sixteenth)
        )
        self.widths = quarter, eighth, sixteenth + 2 * depth
        self.decoder = nn.Sequential(
            UpProjection(sixteenth, eighth),
            UpProjection(eighth, quarter),
            UpProjection(quarter, half),
        )
        self.fusion = nn.ModuleList(UpProjection(width, full) for width in (quarter, eighth))
        self.refinement = nn.Sequential(conv_norm(half + 2 * full, half), conv_norm(half, half))
        self.head = Conv(half, 3, gain=0.3)

    def forward(self, image: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Normals of any length at full size, and the encoder's features at 1/4, 1/8 and 1/16."""
        both = log_and_imagenet(image)
        taps = self.backbone.grids(both[:, :3], self.taps)
        features, local = [], both
        for stage, unpatch, tap in zip(self.stem, self.unpatch, taps, strict=False):
            local = stage(local)
            features.append(local + unpatch(tap))
        deepest = self.deepest(torch.cat(taps, 1))
        decoded = self.decoder(deepest)
        fused = [
            resized(up(x), decoded.shape[2:]) for up, x in zip(self.fusion, features, strict=True)
        ]
        normals = self.head(self.refinement(torch.cat([decoded, *fused], 1))).float()
        features.append(torch.cat([deepest, *taps[-2:]], 1))
        return resized(normals, image.shape[2:]), features


class FeatureAdapter(nn.Module):
    """Joins the normal module's features to the encoder's own, which are twice their size."""

    def __init__(self, own: int, given: int, outputs: int) -> None:
        super().__init__()
        self.up = nn.Sequential(conv_norm(given, 2 * own, 1), UpProjection(2 * own, own))
        self.join = conv_norm(2 * own, outputs)

    def forward(self, own: Tensor, given: Tensor) -> Tensor:
        return self.join(torch.cat([own, self.up(given)], 1))


class Encoder(nn.Module):
    def __init__(self, widths: Sequence[int], given: Sequence[int]) -> None:
        super().__init__()
        self.first = conv_norm(6, widths[0])
        self.downs = nn.ModuleList(conv_norm(width, width, 4, 2) for width in widths[:4])
        self.adapters = nn.ModuleList(
            FeatureAdapter(*sizes) for sizes in zip(widths, given, widths[1:], strict=False)
        )
        self.bottleneck = nn.Sequential(conv_norm(*widths[3:]), conv_norm(widths[4], widths[4]))

    def forward(self, image: Tensor, features: list[Tensor]) -> list[Tensor]:
        """From full size down to 1/16."""
        scales = [self.first(log_and_imagenet(image))]
        for down, adapter, given in zip(self.downs, self.adapters, features, strict=False):
            scales.append(adapter(down(scales[-1]), given))
        return [*scales, self.bottleneck(self.downs[-1](scales[-1]))]


class Decoder(nn.Module):
    def __init__(self, widths: Sequence[int], skips: int) -> None:
        super().__init__()
        widths, self.skips = widths[::-1], skips
        self.ups = nn.ModuleList(UpProjection(*pair) for pair in pairwise(widths))
        self.joins = nn.ModuleList(conv_norm(2 * width, width) for width in widths[1 : skips + 1])
        self.head = Conv(widths[-1], 3, 1, gain=0.1)

    def forward(self, scales: list[Tensor]) -> Tensor:
        x = scales[-1]
        for index, up in enumerate(self.ups):
            x = up(x)
            if index < self.skips:
                x = self.joins[index](torch.cat([x, scales[-2 - index]], 1))
        return self.head(x).float().contiguous()


class NiidNet(nn.Module):
    def __init__(self, shape: NiidShape) -> None:
        super().__init__()
        self.shape = shape
        self.normals = NormalModule(shape)
        self.encoder = Encoder(shape.widths, self.normals.widths)
        # Lighting has no fine skips: the shading is to take its contours from the normals.
        self.reflectance, self.lighting = Decoder(shape.widths, 4), Decoder(shape.widths, 2)
        # From above and in front, so that max(0, n . A) starts with a slope on most surfaces.
        self.lighting.head.bias.data = torch.tensor([0, 0.5, 0.9])

    def forward(self, image: Tensor) -> NiidLayers:  # [B, 3, H, W] linear, 0..1; sides in 16s
        normals, features = self.normals(image)
        normals = F.normalize(normals.contiguous(), dim=1, eps=1e-6)
        scales = self.encoder(image, features)
        lighting = self.lighting(scales)
        # A gain on the photo, so that a narrow decoder need not spend itself on copying texture.
        reflectance = (image + 0.01) * self.reflectance(scales).clamp_max(6).exp()
        shading = F.relu((normals * lighting).sum(1, keepdim=True))
        return NiidLayers(reflectance, shading, normals, lighting)
