"""A run's whole state in one file, replaced atomically."""

import json
import pickle
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import torch

from unshade.core.errors import UnshadeError, check_version, other_settings
from unshade.io.atomic import atomic_path, remove_leftovers
from unshade.train.settings import TrainSettings

CHECKPOINT_VERSION = 1
CHECKPOINT_NAME = "checkpoint.pt"
# A run cannot go on under another value of these. Everything else may change between resumes.
FIXED_SETTINGS = (
    "data",
    "size",
    "seed",
    "init",
    "network",
    "grow",
    "recall",
    "stage",
    "tuned_blocks",
    "learning_rate",
    "backbone_rate",
    "taper",
    "base",
    "layers",
    "encoder",
    "schedule",
    "optimiser",
)


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: Any, /) -> Any: ...


@dataclass
class Progress:
    step: int = 0
    samples: int = 0
    seconds: float = 0


def save_checkpoint(
    folder: Path, parts: dict[str, Stateful], progress: Progress, settings: TrainSettings
) -> None:
    state = {
        "version": CHECKPOINT_VERSION,
        "settings": _plain(settings),
        "progress": asdict(progress),
        "parts": {name: part.state_dict() for name, part in parts.items()},
    }
    remove_leftovers([folder / CHECKPOINT_NAME])
    with atomic_path(folder / CHECKPOINT_NAME) as partial, partial.open("wb") as file:
        torch.save(state, file)


def read_checkpoint(folder: Path, settings: TrainSettings) -> dict[str, Any] | None:
    """The folder's checkpoint, if it has one, and is of this run."""
    path = folder / CHECKPOINT_NAME
    if not path.exists():
        kinds = ("*.onnx", "*.safetensors", "*/*.safetensors")
        if model := next((file for kind in kinds for file in folder.glob(kind)), None):
            raise UnshadeError(f"{folder}: already holds {model.name}; train into another folder")
        return None
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        version = state["version"]
    except (RuntimeError, OSError, LookupError, EOFError, pickle.UnpicklingError) as error:
        raise UnshadeError(
            f"{path}: not a whole Unshade checkpoint; move it away to start again"
        ) from error
    check_version(path, version, CHECKPOINT_VERSION)
    # A setting that an earlier release lacked was at its default.
    earlier = {
        n: state["settings"].get(n, getattr(type(settings), n, None)) for n in FIXED_SETTINGS
    }
    now = _plain(settings)
    if changed := {n: value for n, value in earlier.items() if value != now.get(n)}:
        raise other_settings(folder, changed)
    return state


def restore(folder: Path, state: dict[str, Any], parts: dict[str, Stateful]) -> Progress:
    for name, part in parts.items():
        if name in state["parts"]:  # only fp16 runs have a loss scaler
            try:
                part.load_state_dict(state["parts"][name])
            except RuntimeError as error:
                if "loading state_dict" not in str(error):
                    raise
                raise UnshadeError(
                    f"{folder} holds another preset's run; use a new folder"
                ) from error
    return Progress(**state["progress"])


def _plain(settings: TrainSettings) -> dict[str, Any]:
    return json.loads(json.dumps(asdict(settings), default=lambda path: str(path.resolve())))
