"""Trained tensors in half precision, in a file that says how to rebuild their network."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import huggingface_hub
import safetensors
import safetensors.torch
from torch import Tensor, nn

from unshade.core.errors import UnshadeError, check_version
from unshade.io.atomic import atomic_path
from unshade.nets.dinov2 import Dinov2

TENSORS_VERSION = 1
BACKBONE = "facebook/dinov2-small"
BACKBONE_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"


def halved(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: (tensor.half() if tensor.is_floating_point() else tensor).contiguous()
        for name, tensor in tensors.items()
    }


def write_tensors(path: Path, tensors: Mapping[str, Tensor], description: dict[str, Any]) -> None:
    note = json.dumps({"version": TENSORS_VERSION} | description)
    with atomic_path(path) as partial:
        partial.write_bytes(safetensors.torch.save(halved(tensors), {"unshade": note}))


def read_description(path: Path, model: str) -> dict[str, Any]:
    """With the lists in its `shape` as tuples."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["unshade"])
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise UnshadeError(
            f"{path}: not the trained tensors of a {model} model ({error})"
        ) from error
    check_version(path, description["version"], TENSORS_VERSION)
    if description["model"] != model:
        raise UnshadeError(f"{path}: holds a {description['model']} model, not a {model} one")
    shape = {k: tuple(v) if isinstance(v, list) else v for k, v in description["shape"].items()}
    return description | {"shape": shape}


def check_tensors(path: Path, found: Mapping[str, Tensor], expected: Mapping[str, Tensor]) -> None:
    """The file must hold the expected names and shapes, and nothing else."""
    ours, theirs = ({(name, x.shape) for name, x in both.items()} for both in (expected, found))
    if odd := ours ^ theirs:
        raise UnshadeError(
            f"{path}: its tensors do not match its description, first at {min(odd)[0]}"
        )


def read_tensors(path: Path, network: nn.Module, expected: Mapping[str, Tensor]) -> None:
    """Strictly, into the expected part of the network."""
    tensors = safetensors.torch.load_file(path)
    check_tensors(path, tensors, expected)
    network.load_state_dict(network.state_dict() | tensors)


def fetch_backbone(backbone: Dinov2, name: str) -> None:
    try:
        published = huggingface_hub.hf_hub_download(name, "model.safetensors")
    except Exception as error:  # the hub lets its transport's own errors through
        raise UnshadeError(
            f"{name}: this is needed from huggingface.co once, and could not be had"
        ) from error
    with Path(published).resolve().open("rb") as file:  # the cache's snapshot is only a link
        if name == BACKBONE and hashlib.file_digest(file, "sha256").hexdigest() != BACKBONE_SHA256:
            raise UnshadeError(
                f"{file.name}: not the {name} that Unshade's models were trained on; "
                "delete it to download it again"
            )
    backbone.load_published(safetensors.torch.load_file(published))
