"""The default model: DINOv2 says what things are, a small U-Net says exactly where."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from unshade.core.colour import LOG_FLOOR
from unshade.nets.convolution import Conv, resized
from unshade.nets.dinov2 import Block, Dinov2, log_and_imagenet


@dataclass(frozen=True)
class JointShape:
    """The defaults are those of files that do not state a field."""

    backbone_width: int = 384
    backbone_depth: int = 12
    taps: tuple[int, ...] = (2, 5, 8, 11)
    neck_width: int = 192
    neck_depth: int = 2
    widths: tuple[int, ...] = (32, 64, 128)  # at 1/2, 1/4 and 1/8 of the image
    encoder_depths: tuple[int, ...] = (1, 1, 1)  # residual blocks, from 1/2 size down
    decoder_depths: tuple[int, ...] = (2, 2, 1)  # and from 1/8 size up
    full_width: int = 0  # of the stage at the image's own size; 0 for none

    def grown(self) -> Self:
        """With the layers that the shipped model has."""
        return replace(
            self,
            encoder_depths=(1, 1, 2),
            decoder_depths=(3, 3, 1),
            full_width=self.full_width or 16,
        )

    def holding(self, tensors: Mapping[str, Tensor]) -> Self:
        """With the layers that those tensors are for."""

        def depths(part: str) -> tuple[int, ...]:
            blocks = [name.split(".")[:2] for name in tensors if name.endswith("first.bias")]
            return tuple(blocks.count([part, str(stage)]) for stage in range(len(self.widths)))

        return replace(
            self,
            encoder_depths=depths("encoder"),
            decoder_depths=depths("decoder"),
            full_width=len(tensors.get("refiner.pixels.bias", ())),
        )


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
        return self.blocks(resized(self.narrow(coarse), scale=2) + skip)


class Refiner(nn.Module):
    """At full size: sharpens the normals, and sets the gates pixel by pixel."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.context = Conv(inputs, width, 1, gain=0.5)
        self.pixels, self.mix = Conv(8, width, gain=1.4), Conv(width, width, gain=1.4)
        self.head = Conv(width, 11, 1, gain=0)

    def forward(
        self, features: Tensor, log_image: Tensor, normals: Tensor, gates: Tensor
    ) -> Tensor:
        # Contrast is taken in float32: a faint edge would not survive in bfloat16.
        contrast = torch.tanh(6 * (log_image - _unchecker(log_image)))
        local = torch.cat([contrast, normals, torch.tanh(gates)], 1).detach().to(features.dtype)
        local = self.pixels(local.contiguous(memory_format=torch.channels_last))
        x = F.relu(local + resized(self.context(features), scale=2))
        return self.head(F.relu(self.mix(x))).contiguous().float()


class JointNet(nn.Module):
    def __init__(self, shape: JointShape) -> None:
        super().__init__()
        self.shape = shape
        half, quarter, eighth = shape.widths
        self.backbone = Dinov2(shape.backbone_width, shape.backbone_depth)
        self.encoder = nn.ModuleList(
            nn.Sequential(Conv(inputs, width, 4, 2), *(Residual(width) for _ in range(depth)))
            for inputs, width, depth in zip(
                (6, half, quarter), shape.widths, shape.encoder_depths, strict=True
            )
        )
        self.to_tokens = Conv(eighth, shape.neck_width, 2, 2)
        self.tap_norms = nn.ModuleList(nn.LayerNorm(shape.backbone_width) for _ in shape.taps)
        self.fuse = nn.Linear(len(shape.taps) * shape.backbone_width, shape.neck_width)
        self.neck = nn.Sequential(*(Block(shape.neck_width) for _ in range(shape.neck_depth)))
        self.decoder = nn.ModuleList(
            Up(inputs, width, depth)
            for inputs, width, depth in zip(
                (shape.neck_width, eighth, quarter),
                shape.widths[::-1],
                shape.decoder_depths,
                strict=True,
            )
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
        self.refiner = Refiner(half, shape.full_width) if shape.full_width else None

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
        coarse = resized(self.coarse_head(features[-2]).float(), scale=4)
        albedo, shading, normals = coarse.contiguous().split(3, dim=1)
        fine = F.pixel_shuffle(self.colour_head(colour).contiguous(), 2).float()
        normals = normals + _unchecker(
            F.pixel_shuffle(self.normal_head(geometry).contiguous(), 2).float()
        )
        if self.refiner:
            finest = self.refiner(features[-1], log_image, normals, fine[:, 6:])
            fine, normals = fine + finest[:, :8], normals + finest[:, 8:]
        fine_albedo, fine_shading, albedo_gate, shading_gate = fine.split([3, 3, 1, 1], dim=1)

        # Whatever the two estimates leave unexplained, a gate hands to each layer. Texture and
        # shadow edges then come straight from the photo. Two shut gates keep a highlight out.
        albedo, shading = albedo + fine_albedo - 0.9, shading + fine_shading - 0.7
        unexplained = log_image - albedo - shading
        return JointLayers(
            albedo + torch.sigmoid(2 * albedo_gate) * unexplained,
            shading + torch.sigmoid(2 * shading_gate) * unexplained,
            normals * torch.rsqrt((normals * normals).sum(1, keepdim=True) + 1e-6),
        )


def _unchecker(x: Tensor) -> Tensor:
    """A 1-2-1 filter. It cancels the two-pixel grid of a pixel shuffle, which enlarging shows."""
    x = torch.cat([x[:, :, :1], x, x[:, :, -1:]], 2)
    x = x[:, :, :-2] + 2 * x[:, :, 1:-1] + x[:, :, 2:]
    x = torch.cat([x[..., :1], x, x[..., -1:]], 3)
    return (x[..., :-2] + 2 * x[..., 1:-1] + x[..., 2:]) / 16
