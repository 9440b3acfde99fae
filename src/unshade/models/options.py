"""What a user can ask of a model. Importing this does not load torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from unshade.core.errors import UnshadeError

Layer = Literal["albedo", "shading", "normals"]
Precision = Literal["auto", "bf16", "fp16", "fp32"]
RELEASED_FOLDER, RELEASED_CONFIG = "trained_models", "controlnet/config.json"
PACKAGED = Path(__file__).parent / "weights"
NIID_NAME = "niid.safetensors"
RESOLUTION = 768
PAPER_BASE = "ptx0/pseudo-journey-v2"
LIMITS = {"steps": (1, 1000), "samples": (1, 64), "resolution": (64, 2048), "seed": (0, 2**32)}


@dataclass(frozen=True)
class ModelOptions:
    """The default model takes only the resolution, the device and mirror."""

    weights: str | None = None
    """The model's folder. For diffusion it is the authors' trained_models."""
    base: str | None = None
    """A hub id or folder to take for diffusion's base model."""
    preset: Literal["full", "fast"] = "full"
    """fast takes one step and one sample, unless those are given."""
    steps: int | None = None
    """Denoising steps: 20 for diffusion, and marigold's own default."""
    samples: int | None = None
    """Results to average: 4 for diffusion, and 1 for marigold."""
    seed: int = 0
    """The same seed gives the same layers."""
    resolution: int | None = None
    """The longer side that the model sees: about 512 for joint and diffusion-small, or else 768."""
    device: str = "auto"
    """Such as cpu or cuda:1. auto takes a GPU if torch, or for joint ONNX Runtime, has one."""
    precision: Precision = "auto"
    """auto takes bf16 where the hardware has it, and fp32 elsewhere."""
    layers: tuple[Layer, ...] = ("albedo", "shading", "normals")
    """What the model makes. The rest comes from joint, which is much quicker."""
    gray_shading: bool = False
    """Keep niid's shading grey, as its paper scored it, instead of finding the light's colour."""
    mirror: bool = False
    """Have joint see the photo mirrored too, and average. A little better, in twice the time."""

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise UnshadeError(f"{name}: should be from {least} to {most}, not {value}")
        if not self.layers or not set(self.layers) <= set(get_args(Layer)):
            raise UnshadeError(f"layers: give some of {', '.join(get_args(Layer))}")
        if self.preset not in ("full", "fast"):
            raise UnshadeError("preset: give full or fast")
        if self.precision not in get_args(Precision):
            raise UnshadeError(f"precision: give one of {', '.join(get_args(Precision))}")
