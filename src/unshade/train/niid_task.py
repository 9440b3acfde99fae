"""Training NIID-Net, one stage in a run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from unshade.core.errors import UnshadeError
from unshade.models import niid_weights
from unshade.models.niid_weights import NiidWeights
from unshade.models.options import NIID_NAME
from unshade.models.tensor_files import BACKBONE
from unshade.nets.niid import NiidNet, NiidShape
from unshade.train.monitor import colour_picture, normal_picture
from unshade.train.niid_losses import normal_losses, reflectance_losses, shading_losses
from unshade.train.optimisers import muon_and_adam
from unshade.train.settings import NiidSettings
from unshade.train.task import Batch, Task

TINY = NiidShape(64, 4, (0, 1, 2, 3), (4, 8, 8, 8, 16))
BRIGHTEST_SHADING = 3  # the losses are linear, and a lamp or a sun patch would swamp them
LEARNING = {
    "normals": ("normals",),
    "warm-up": ("encoder", "reflectance", "lighting"),
    "shading": ("encoder", "lighting"),
    "reflectance": ("reflectance",),
    "whole": ("encoder", "reflectance", "lighting"),
}


class Staged(nn.Module):
    """The network as one stage trains it. Frozen parts keep their batch statistics too."""

    def __init__(self, whole: NiidNet, stage: str) -> None:
        super().__init__()
        self.whole, self.stage = whole, stage
        for name, part in whole.named_children():
            part.requires_grad_(name in LEARNING[stage]).train(name in LEARNING[stage])
        whole.normals.backbone.requires_grad_(False)

    def forward(self, image: Tensor) -> Any:
        return self.whole.normals(image)[0] if self.stage == "normals" else self.whole(image)


class NiidTask(Task):
    def __init__(self, settings: NiidSettings) -> None:
        self.settings, self.stage = settings, settings.stage
        if settings.init:
            path = settings.init / NIID_NAME if settings.init.is_dir() else settings.init
            self.start = niid_weights.load(path)
        elif self.stage == "normals":
            shape, backbone = (
                (TINY, None) if settings.network == "tiny" else (NiidShape(), BACKBONE)
            )
            self.start = NiidWeights(niid_weights.build(shape, backbone), backbone)
        else:
            raise UnshadeError("this stage goes on from the one before; name its run with --init")
        self.network = Staged(self.start.network, self.stage)

    def optimisers(self) -> list[Optimizer]:
        return muon_and_adam(self.network, self.settings.learning_rate)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        predicted = network(batch["image"])
        if self.stage == "normals":
            return normal_losses(predicted, batch["normals"], batch["normals_mask"])
        terms: dict[str, Tensor] = {}
        if "reflectance" in LEARNING[self.stage]:
            mask = batch["albedo_mask"]
            pixel = int(batch["seed"][0]) % mask[0].numel()
            terms |= reflectance_losses(predicted.reflectance, batch["albedo"], mask, pixel)
        if "lighting" in LEARNING[self.stage]:
            truth = batch["shading"].mean(1, keepdim=True).clamp_max(BRIGHTEST_SHADING)
            terms |= shading_losses(
                predicted, truth, batch["shading_mask"], self.stage == "warm-up"
            )
        return terms

    def pictures(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        predicted, photo = network(batch["image"]), colour_picture(batch["image"])
        if self.stage == "normals":
            return [photo, *map(normal_picture, (F.normalize(predicted), batch["normals"]))]
        grey = predicted.shading.expand(-1, 3, -1, -1)
        colours = predicted.reflectance, batch["albedo"], grey / 2, batch["shading"] / 2
        return [photo, *map(colour_picture, colours), normal_picture(predicted.normals)]

    def export(self, network: nn.Module, folder: Path, provenance: dict[str, Any]) -> None:
        assert isinstance(network, Staged)
        runs = (*self.start.runs, provenance | {"stage": self.stage})
        niid_weights.save(replace(self.start, network=network.whole, runs=runs), folder / NIID_NAME)
