"""Training the `joint` model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from unshade.models.joint import ONNX_NAME
from unshade.nets.joint import JointLayers
from unshade.train import joint_weights
from unshade.train.joint_export import export_onnx
from unshade.train.losses import (
    chord_loss,
    gradient_loss,
    local_squared_loss,
    log_offset,
    masked_mean,
    uneven_loss,
)
from unshade.train.monitor import colour_picture, normal_picture
from unshade.train.optimisers import muon_and_adam
from unshade.train.settings import JointSettings
from unshade.train.task import Batch, Task


class JointTask(Task):
    def __init__(self, settings: JointSettings) -> None:
        self.settings = settings
        start = (
            joint_weights.load(settings.init)
            if settings.init
            else joint_weights.fresh(settings.network)
        )
        if settings.grow:
            start = start.reshaped(start.network.shape.grown())
        start.recall(settings.recall)
        self._take(start)

    @classmethod
    def resumed(cls, settings: JointSettings, saved: Mapping[str, Tensor]) -> Self:
        """An earlier release's network may be smaller than what these settings make today."""
        task = cls(replace(settings, grow=False, recall=0))  # the checkpoint has had both
        if (shape := task.start.network.shape.holding(saved)) != task.start.network.shape:
            task._take(task.start.reshaped(shape))
        return task

    def _take(self, start: joint_weights.JointWeights) -> None:
        self.start, self.network = start, start.network
        backbone = start.network.backbone.requires_grad_(False)
        self.first_tuned = max(0, len(backbone.blocks) - self.settings.tuned_blocks)
        backbone.blocks[self.first_tuned :].requires_grad_(True)

    def optimisers(self) -> list[Optimizer]:
        rate = self.settings.learning_rate
        return muon_and_adam(self.network, rate, self.settings.backbone_rate, self.settings.taper)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return joint_losses(network(batch["image"]), batch)

    def pictures(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        log_albedo, log_shading, normals = network(batch["image"])
        colours = (
            batch["image"],
            log_albedo.exp(),
            batch["albedo"],
            log_shading.exp() / 2,
            batch["shading"] / 2,
        )
        return [*map(colour_picture, colours), *map(normal_picture, (normals, batch["normals"]))]

    def export(self, network: nn.Module, folder: Path, provenance: dict[str, Any]) -> None:
        trained = self.start.after(network, self.first_tuned, provenance)
        joint_weights.save(trained, folder / joint_weights.TENSORS_NAME)
        export_onnx(trained, folder / ONNX_NAME)


def joint_losses(predicted: JointLayers, batch: Batch) -> dict[str, Tensor]:
    albedo_mask, shading_mask, normal_mask = (
        batch[f"{name}_mask"] for name in ("albedo", "shading", "normals")
    )
    # Each layer is judged up to one gain, roughly as it is seen: dark errors count, but less.
    albedo_gain = log_offset(predicted.log_albedo, batch["albedo"], albedo_mask)
    albedo_error = _seen(predicted.log_albedo + albedo_gain, 0.25) - torch.log(
        batch["albedo"] + 0.25
    )
    shading_gain = log_offset(predicted.log_shading, batch["shading"], shading_mask)
    toe = 0.4 * masked_mean(batch["shading"].clamp_max(2), shading_mask).view(-1, 1, 1, 1) + 1e-3
    shading_error = _seen(predicted.log_shading + shading_gain, toe) - torch.log(
        batch["shading"] + toe
    )
    normal_error = predicted.normals - batch["normals"]

    # The product must be the photo less its highlights. Unlabelled, the photo stands in.
    labelled = albedo_mask * shading_mask
    matte = torch.where(labelled > 0, batch["albedo"] * batch["shading"], batch["image"])
    known = labelled + (1 - labelled) * (batch["image"].amax(1, keepdim=True) < 0.9)
    product_error = _seen(predicted.log_albedo + predicted.log_shading, 0.05) - torch.log(
        matte + 0.05
    )

    # Shading counts in linear values only where the photo shows it, in units of its bright parts.
    shown = shading_mask * (batch["image"].amax(1, keepdim=True) < 0.99)
    unit = 2 * masked_mean(batch["shading"].clamp_max(2).square(), shown).sqrt().view_as(toe) + 1e-3
    light = batch["shading"] / unit
    shown = shown * (light.amax(1, keepdim=True) < 2)
    albedo = (predicted.log_albedo + albedo_gain).clamp_max(2).exp()
    shading = (predicted.log_shading + shading_gain - unit.log()).clamp_max(2).exp()

    terms = {
        "albedo": masked_mean(albedo_error.abs(), albedo_mask),
        "albedo_edges": 2 * gradient_loss(albedo_error, albedo_mask),
        "albedo_local": local_squared_loss(albedo, batch["albedo"], albedo_mask),
        "albedo_flat": uneven_loss(albedo_error, batch["materials"]),
        "albedo_level": 0.05 * albedo_gain.abs(),
        "shading": 0.7 * masked_mean(shading_error.abs(), shading_mask),
        "shading_edges": 1.5 * gradient_loss(shading_error, shading_mask),
        "shading_local": local_squared_loss(shading, light, shown),
        "product": 0.3 * masked_mean(product_error.abs(), known),
        "normals": 1.5 * chord_loss(normal_error, normal_mask),
        "normal_edges": 2 * gradient_loss(normal_error, normal_mask) * batch["sharp_normals"],
    }
    return {name: term.mean() for name, term in terms.items()}


def _seen(log_values: Tensor, toe: Tensor | float) -> Tensor:
    return torch.log(log_values.clamp_max(20).exp() + toe)
