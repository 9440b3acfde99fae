"""The `joint` model's trained tensors, in half precision, with what is needed to rebuild it."""

import copy
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from torch import Tensor, nn

from unshade.core.errors import UnshadeError
from unshade.models.tensor_files import (
    BACKBONE,
    fetch_backbone,
    read_description,
    read_tensors,
    write_tensors,
)
from unshade.nets.joint import JointNet, JointShape

TENSORS_NAME = "joint.safetensors"
FULL = JointShape().grown()
TINY = JointShape(64, 2, (0, 1), 64, 1, (8, 16, 16), full_width=8)


@dataclass(frozen=True)
class JointWeights:
    network: JointNet
    backbone: str | None  # the hub model that the untouched tensors come from
    untouched_blocks: int
    runs: tuple[dict[str, Any], ...] = ()  # the training behind it, oldest first

    def after(self, network: nn.Module, first_tuned: int, run: dict[str, Any]) -> Self:
        assert isinstance(network, JointNet)
        untouched = min(self.untouched_blocks, first_tuned)
        return replace(self, network=network, untouched_blocks=untouched, runs=(*self.runs, run))

    def reshaped(self, shape: JointShape) -> Self:
        """With more or fewer layers. New ones start silent, so growing changes no result."""
        network, known = JointNet(shape), self.network.state_dict()
        for name, tensor in network.state_dict().items():
            if name in known:
                tensor.copy_(known[name])
            elif name.endswith("second.weight"):
                tensor.zero_()
        return replace(self, network=network)

    def recall(self, share: float) -> None:
        """Move the backbone that share of the way back to the published one."""
        if share and self.backbone:
            published = copy.deepcopy(self.network.backbone)
            fetch_backbone(published, self.backbone)
            for name, tensor in self.network.backbone.state_dict().items():
                tensor.lerp_(published.get_parameter(name).detach(), share)

    def trained(self) -> dict[str, Tensor]:
        tuned = tuple(
            f"backbone.blocks.{i}."
            for i in range(self.untouched_blocks, self.network.shape.backbone_depth)
        )
        return {
            name: tensor
            for name, tensor in self.network.state_dict().items()
            if self.backbone is None or not name.startswith("backbone.") or name.startswith(tuned)
        }


def fresh(size: str) -> JointWeights:
    shape, backbone = (TINY, None) if size == "tiny" else (FULL, BACKBONE)
    return JointWeights(_build(shape, backbone), backbone, shape.backbone_depth)


def save(weights: JointWeights, path: Path) -> None:
    description = {
        "model": "joint",
        "shape": asdict(weights.network.shape),
        "backbone": weights.backbone,
        "untouched_blocks": weights.untouched_blocks,
        "runs": weights.runs,
    }
    write_tensors(path, weights.trained(), description)


def load(path: Path) -> JointWeights:
    """From a file of tensors, or the folder of a finished run."""
    path = path / TENSORS_NAME if path.is_dir() else path
    if not path.is_file():
        raise UnshadeError(
            f"{path}: no such file; give --init a finished run's folder, "
            f"or the repository's weights/{TENSORS_NAME}"
        )
    description = read_description(path, "joint")
    shape = JointShape(**description["shape"])
    backbone = description["backbone"]
    weights = JointWeights(
        _build(shape, backbone),
        backbone,
        description["untouched_blocks"],
        tuple(description["runs"]),
    )
    read_tensors(path, weights.network, weights.trained())
    return weights


def _build(shape: JointShape, backbone: str | None) -> JointNet:
    network = JointNet(shape)
    if backbone:
        fetch_backbone(network.backbone, backbone)
    return network
