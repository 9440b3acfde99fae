"""The `niid` model's file. The frozen backbone is not in it, unless it is a random one."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from unshade.models.tensor_files import (
    fetch_backbone,
    read_description,
    read_tensors,
    write_tensors,
)
from unshade.nets.niid import NiidNet, NiidShape


@dataclass(frozen=True)
class NiidWeights:
    network: NiidNet
    backbone: str | None  # its name on the hub
    runs: tuple[dict[str, Any], ...] = ()  # the training behind it, oldest first

    def trained(self) -> dict[str, Tensor]:
        state = self.network.state_dict()
        return {k: v for k, v in state.items() if not (self.backbone and ".backbone." in k)}


def build(shape: NiidShape, backbone: str | None) -> NiidNet:
    network = NiidNet(shape)
    if backbone:
        fetch_backbone(network.normals.backbone, backbone)
    return network


def save(weights: NiidWeights, path: Path) -> None:
    description = {"model": "niid", "shape": asdict(weights.network.shape)}
    description |= {"backbone": weights.backbone, "runs": weights.runs}  # type: ignore[dict-item]
    write_tensors(path, weights.trained(), description)


def load(path: Path) -> NiidWeights:
    description = read_description(path, "niid")
    network = build(NiidShape(**description["shape"]), description["backbone"])
    weights = NiidWeights(network, description["backbone"], tuple(description["runs"]))
    read_tensors(path, network, weights.trained())
    return weights
