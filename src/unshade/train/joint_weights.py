"""The `joint` model's trained tensors, in half precision, with what is needed to rebuild it."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import huggingface_hub
import safetensors
import safetensors.torch
from torch import Tensor, nn

from unshade.core.errors import UnshadeError
from unshade.io.atomic import atomic_path
from unshade.nets.joint import JointNet, JointShape

TENSORS_VERSION = 1
TENSORS_NAME = "joint.safetensors"
BACKBONE = "facebook/dinov2-small"
TINY = JointShape(64, 2, (0, 1), 64, 1, (8, 16, 16))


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
    shape, backbone = (TINY, None) if size == "tiny" else (JointShape(), BACKBONE)
    return JointWeights(_build(shape, backbone), backbone, shape.backbone_depth)


def save(weights: JointWeights, path: Path) -> None:
    description = {
        "version": TENSORS_VERSION,
        "model": "joint",
        "shape": asdict(weights.network.shape),
        "backbone": weights.backbone,
        "untouched_blocks": weights.untouched_blocks,
        "runs": weights.runs,
    }
    tensors = {name: tensor.half().contiguous() for name, tensor in weights.trained().items()}
    with atomic_path(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {"unshade": json.dumps(description)}))


def load(path: Path) -> JointWeights:
    """From a file of tensors, or the folder of a finished run."""
    path = path / TENSORS_NAME if path.is_dir() else path
    if not path.is_file():
        raise UnshadeError(
            f"{path}: no such file; give --init a finished run's folder, "
            f"or the repository's weights/{TENSORS_NAME}"
        )
    try:
        with safetensors.safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["unshade"])
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise UnshadeError(f"{path}: not the trained tensors of a joint model ({error})") from error
    if description["version"] > TENSORS_VERSION:
        raise UnshadeError(f"{path}: made by a newer Unshade; upgrade to read it")
    stored = description["shape"]
    shape = JointShape(**stored | {name: tuple(stored[name]) for name in ("taps", "widths")})
    backbone = description["backbone"]
    weights = JointWeights(
        _build(shape, backbone),
        backbone,
        description["untouched_blocks"],
        tuple(description["runs"]),
    )
    tensors = safetensors.torch.load_file(path)
    if odd := tensors.keys() ^ weights.trained().keys():
        raise UnshadeError(f"{path}: its tensors do not match its description, first at {min(odd)}")
    weights.network.load_state_dict(weights.network.state_dict() | tensors)
    return weights


def _build(shape: JointShape, backbone: str | None) -> JointNet:
    network = JointNet(shape)
    if backbone:
        try:
            published = huggingface_hub.hf_hub_download(backbone, "model.safetensors")
        except OSError as error:
            raise UnshadeError(
                f"{backbone}: training needs this from huggingface.co once, and could not get it"
            ) from error
        network.backbone.load_published(safetensors.torch.load_file(published))
    return network
