"""The folder that IntrinsicDiffusion's authors released, whose layout our runs keep."""

import json
import pickle
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from accelerate import init_empty_weights

from unshade.core.errors import UnshadeError, check_version
from unshade.io.atomic import atomic_paths
from unshade.models.options import PAPER_BASE, RELEASED_CONFIG
from unshade.models.tensor_files import BACKBONE, check_tensors, fetch_backbone, halved
from unshade.nets.control import PROMPTS, JointControl

TENSORS = "controlnet/diffusion_pytorch_model.safetensors"
EMBEDDINGS = "prompt_adapter/prompt_adapter.pt"
NOTE, NOTE_VERSION = "unshade.json", 2  # only in folders that we trained
WHERE = (
    "download the authors' trained_models folder (github.com/JundanLuo/IntrinsicDiffusion links "
    "to it) and name it with --weights"
)


def load_control(folder: Path) -> tuple[JointControl, dict[str, Any]]:
    """Strictly: a missing or extra tensor is an error. Also returns our note, if there is one."""
    for name in (RELEASED_CONFIG, TENSORS, EMBEDDINGS):
        if not (folder / name).is_file():
            raise UnshadeError(f"{folder / name}: no such file; {WHERE}")
    try:
        config = json.loads((folder / RELEASED_CONFIG).read_bytes())
        table = torch.load(folder / EMBEDDINGS, map_location="cpu", weights_only=True)
        tensors = safetensors.torch.load_file(folder / TENSORS)
        domains = (config.get("conditioning_model_config") or {}).get("target_domains")
        embeddings = {name: table[f"prompt_embeds.{name}"] for name in domains or PROMPTS.values()}
    except (
        AttributeError,
        TypeError,
        ValueError,
        LookupError,
        RuntimeError,
        EOFError,
        pickle.UnpicklingError,
        safetensors.SafetensorError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise UnshadeError(f"{folder}: holds a damaged file ({cause})") from error
    note = read_note(folder)
    with init_empty_weights():
        control = JointControl.from_config(config, embeddings)
    check_tensors(folder / TENSORS, tensors, control.released_state())
    control.load_released(tensors)
    control.embeddings.load_state_dict(embeddings, assign=True)
    fetch_prior(control)
    return control.requires_grad_(False).eval(), note


def read_note(folder: Path) -> dict[str, Any]:
    try:
        note = json.loads((folder / NOTE).read_bytes()) if (folder / NOTE).exists() else {}
        check_version(folder, note.get("version", 0), NOTE_VERSION)
    except (AttributeError, TypeError, ValueError) as error:
        raise UnshadeError(f"{folder}: holds a damaged file ({NOTE}: {error})") from error
    return note


def note_text(note: dict[str, Any]) -> str:
    return json.dumps({"version": NOTE_VERSION} | note, indent=2)


def base_of(folder: Path, note: dict[str, Any]) -> str:
    """A hub id or a folder. One that starts with ./ lies inside the model's own."""
    base = note.get("base", PAPER_BASE)
    return str(folder / base) if base.startswith("./") else base


def fetch_prior(control: JointControl) -> None:
    if prior := getattr(control.encoder, "prior", None):
        fetch_backbone(prior.backbone.to_empty(device="cpu"), BACKBONE)


def save_control(
    control: JointControl, folder: Path, note: dict[str, Any], half: bool = False
) -> None:
    config = json.loads(control.controlnet.to_json_string()) | {
        "conditioning_model_type": control.kind,
        "conditioning_model_config": {"target_domains": list(control.embeddings)},
    }
    config.pop("_name_or_path", None)
    tensors = {name: tensor.contiguous() for name, tensor in control.released_state().items()}
    tensors = halved(tensors) if half else tensors
    with atomic_paths(
        [folder / name for name in (TENSORS, EMBEDDINGS, NOTE, RELEASED_CONFIG)]
    ) as partials:
        partials[0].write_bytes(safetensors.torch.save(tensors, {"format": "pt"}))
        with partials[1].open("wb") as file:
            torch.save(control.embeddings.state_dict(prefix="prompt_embeds."), file)
        partials[2].write_text(note_text(note))
        partials[3].write_text(json.dumps(config, indent=2))
