"""What a user can ask of the diffusion models. Importing this does not load torch."""

from dataclasses import dataclass
from typing import Literal, get_args

from unshade.core.errors import UnshadeError

Layer = Literal["albedo", "shading", "normals"]
Precision = Literal["auto", "bf16", "fp16", "fp32"]
RELEASED_FOLDER, RELEASED_CONFIG = "trained_models", "controlnet/config.json"
PAPER_BASE = "ptx0/pseudo-journey-v2"
LIMITS = {"steps": (1, 1000), "samples": (1, 64), "resolution": (64, 2048), "seed": (0, 2**32)}


@dataclass(frozen=True)
class ModelOptions:
    """For diffusion and marigold."""

    weights: str | None = None
    """The model's folder. For diffusion it is the authors' trained_models."""
    base: str | None = None
    """A hub id or folder to take for diffusion's base model."""
    steps: int | None = None
    """Denoising steps: 20 for diffusion, and marigold's own default."""
    samples: int | None = None
    """Results to average: 4 for diffusion, and 1 for marigold."""
    seed: int = 0
    """The same seed gives the same layers."""
    resolution: int = 768
    """The longer side that the model sees."""
    device: str = "auto"
    """A torch device, such as cpu or cuda:1."""
    precision: Precision = "auto"
    """auto takes bf16 where the hardware has it, and fp32 elsewhere."""
    layers: tuple[Layer, ...] = ("albedo", "shading", "normals")
    """What the model makes. The rest comes from joint, which is much quicker."""

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise UnshadeError(f"{name}: should be from {least} to {most}, not {value}")
        if not self.layers or not set(self.layers) <= set(get_args(Layer)):
            raise UnshadeError(f"layers: give some of {', '.join(get_args(Layer))}")
        if self.precision not in get_args(Precision):
            raise UnshadeError(f"precision: give one of {', '.join(get_args(Precision))}")
