"""The default model: DINOv2 says what things are, a small U-Net says exactly where."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from unshade.nets.convolution import Conv
from unshade.nets.dinov2 import LOG_FLOOR, Block, Dinov2, log_and_imagenet


@dataclass(frozen=True)
class JointShape:
    backbone_width: int = 384
    backbone_depth: int = 12
    taps: tuple[int, ...] = (2, 5, 8, 11)
    neck_width: int = 192
    neck_depth: int = 2
    widths: tuple[int, ...] = (32, 64, 128)  # at 1/2, 1/4 and 1/8 of the image


class JointLayers(NamedTuple):
    log_albedo: Tensor
    log_shading: Tensor
    normals: Tensor


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = Conv(width, width, gain=1.4), Conv(width, width, gain=0.4)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(F.relu(self.first(x)))


class Up(nn.Module):
    """Doubles the resolution and merges the encoder's features."""

    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.narrow = Conv(inputs, width, 1)
        self.blocks = nn.Sequential(*(Residual(width) for _ in range(depth)))

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return self.blocks(_double(self.narrow(coarse)) + skip)


class JointNet(nn.Module):
    def __init__(self, shape: JointShape) -> None:
        super().__init__()
        self.shape = shape
        half, quarter, eighth = shape.widths
        self.backbone = Dinov2(shape.backbone_width, shape.backbone_depth)
        self.encoder = nn.ModuleList(
            nn.Sequential(Conv(inputs, width, 4, 2), Residual(width))
            for inputs, width in zip((6, half, quarter), shape.widths, strict=True)
        )
        self.to_tokens = Conv(eighth, shape.neck_width, 2, 2)
        self.tap_norms = nn.ModuleList(nn.LayerNorm(shape.backbone_width) for _ in shape.taps)
        self.fuse = nn.Linear(len(shape.taps) * shape.backbone_width, shape.neck_width)
        self.neck = nn.Sequential(*(Block(shape.neck_width) for _ in range(shape.neck_depth)))
        self.decoder = nn.ModuleList(
            [Up(shape.neck_width, eighth, 2), Up(eighth, quarter, 2), Up(quarter, half, 1)]
        )
        # Smooth fields straight from 1/4 size; the heads at 1/2 size add the edges.
        self.coarse_head = Conv(quarter, 9, 1, gain=0.1)
        self.normal_branch, self.colour_branch = (
            Conv(half, half, gain=1.4),
            Conv(half, half, gain=1.4),
        )
        self.adapter = Conv(half, half, 1, gain=0.5)
        self.normal_head, self.colour_head = (
            Conv(half, 4 * 3, 1, gain=0),
            Conv(half, 4 * 8, 1, gain=0),
        )

    def forward(self, image: Tensor) -> JointLayers:  # [B, 3, H, W] linear, 0..1; sides in 16s
        log_image = torch.log(image + LOG_FLOOR)
        skips = [log_and_imagenet(image)]
        for stage in self.encoder:
            skips.append(stage(skips[-1]))
        local = self.to_tokens(skips[-1])
        depths = self.backbone(skips[0][:, :3])
        taps = [
            norm(depths[tap][:, 1:])
            for norm, tap in zip(self.tap_norms, self.shape.taps, strict=True)
        ]
        tokens = self.neck(self.fuse(torch.cat(taps, -1)) + local.flatten(2).mT)
        features = [tokens.unflatten(1, local.shape[2:]).permute(0, 3, 1, 2).to(local.dtype)]
        for stage in self.decoder:
            features.append(stage(features[-1], skips.pop()))

        # As in NIID-Net, what finds the normals also feeds the albedo and the shading.
        geometry = F.relu(self.normal_branch(features[-1]))
        colour = F.relu(self.colour_branch(features[-1]) + self.adapter(geometry))
        coarse = F.interpolate(
            self.coarse_head(features[-2]).float(), scale_factor=4, mode="bilinear"
        )
        albedo, shading, normals = coarse.contiguous().split(3, dim=1)
        fine = F.pixel_shuffle(self.colour_head(colour).contiguous(), 2).float()
        fine_albedo, fine_shading, albedo_gate, shading_gate = fine.split([3, 3, 1, 1], dim=1)
        normals = normals + _unchecker(
            F.pixel_shuffle(self.normal_head(geometry).contiguous(), 2).float()
        )

        # Whatever the two estimates leave unexplained, a gate hands to each layer. Texture and
        # shadow edges then come straight from the photo. Two shut gates keep a highlight out.
        albedo, shading = albedo + fine_albedo - 0.9, shading + fine_shading - 0.7
        unexplained = log_image - albedo - shading
        return JointLayers(
            albedo + torch.sigmoid(2 * albedo_gate) * unexplained,
            shading + torch.sigmoid(2 * shading_gate) * unexplained,
            normals * torch.rsqrt(normals.square().sum(1, keepdim=True) + 1e-6),
        )


def _double(x: Tensor) -> Tensor:
    with torch.autocast(x.device.type, enabled=False):  # autocast would widen this to float32
        return F.interpolate(x, scale_factor=2, mode="bilinear")


def _unchecker(x: Tensor) -> Tensor:
    """A 1-2-1 filter. It cancels the two-pixel grid of a pixel shuffle, which enlarging shows."""
    return F.avg_pool2d(F.avg_pool2d(F.pad(x, (1, 1, 1, 1), mode="replicate"), 2, 1), 2, 1)
