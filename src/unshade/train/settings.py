"""Typed settings and their presets. Importing this does not load torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from unshade.core.errors import UnshadeError
from unshade.models.options import PAPER_BASE, Layer


@dataclass(frozen=True)
class TrainSettings:
    """What the loop needs, for any model."""

    data: tuple[Path, ...] = ()
    """Folders of views from `unshade synth`, in the sample layout, or of Hypersim, InteriorVerse or
    DIODE. Each is one data set."""
    shares: tuple[float, ...] = ()
    """Each data set's share of a batch. Without this: equal, or by size for a diffusion model."""
    textures: tuple[Path, ...] = ()
    """Folders of base-colour textures that dress the views."""
    pictures: tuple[Path, ...] = ()
    """Folders of photos for the views' walls and windows."""
    steps: int = 8000
    """Optimiser steps in the whole run."""
    minutes: float | None = None
    """Time budget, counted across resumes. The schedule shortens itself to end within it."""
    batch: int = 8
    """Samples per step, over all processes."""
    size: tuple[int, int] = (256, 192)
    """Width and height of the crops, in multiples of 16. Every fourth step swaps them."""
    learning_rate: float = 1.5e-3
    """The peak, after the warm-up."""
    warmup: int = 100
    """Steps over which the learning rate rises."""
    average_decay: float = 0.995
    """Decay of the moving average of the weights, which is what gets exported."""
    precision: Literal["auto", "bf16", "fp16", "no"] = "auto"
    """Mixed precision. auto takes bf16 where the hardware has it, and fp16 on older GPUs."""
    workers: int | None = None
    """Processes that make samples. Without this: none on a CPU, and up to 12 beside a GPU."""
    checkpoint_minutes: float = 3
    """Time between checkpoints, each with a picture grid."""
    seed: int = 0
    """Decides the first weights and every sample."""

    def __post_init__(self) -> None:
        if self.shares and (len(self.shares) != len(self.data) or min(self.shares) <= 0):
            raise UnshadeError("shares needs one positive number for each folder in data")
        if any(side < 32 or side % 16 for side in self.size):
            raise UnshadeError(
                f"each side of size must be a multiple of 16 from 32 up, not {self.size}"
            )
        for name in ("steps", "batch", "warmup", "learning_rate", "minutes"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise UnshadeError(f"{name} must be above 0, not {value}")
        for name in ("seed", "workers", "tuned_blocks", "backbone_rate"):
            if (value := getattr(self, name, None)) is not None and value < 0:
                raise UnshadeError(f"{name} must be at least 0, not {value}")
        if not 0 <= self.average_decay < 1:
            raise UnshadeError(f"average_decay must be from 0 to below 1, not {self.average_decay}")

    @property
    def one_layer_each(self) -> tuple[str, ...]:
        """For a model that learns one layer from a sample: those to balance each batch across."""
        return ()


@dataclass(frozen=True)
class JointSettings(TrainSettings):
    init: Path | None = None
    """Go on from trained tensors: a run's folder, or a file such as weights/joint.safetensors."""
    network: Literal["full", "tiny"] = "full"
    """tiny has a narrow random backbone and needs no download. Ignored with init."""
    tuned_blocks: int = 6
    """How many of the backbone's last blocks learn."""
    backbone_rate: float = 0.05
    """The backbone's learning rate, as a share of the rest's."""


@dataclass(frozen=True)
class DiffusionSettings(TrainSettings):
    base: str = PAPER_BASE
    """The frozen model: Stable Diffusion 1.x or 2.x in diffusers' layout, by hub id or folder."""
    layers: tuple[Layer, ...] = ("albedo", "shading", "normals")
    """What it learns to make."""
    encoder: Literal["swinv2", "original"] = "swinv2"
    """original is ControlNet's own condition encoder."""
    schedule: Literal["zero-snr", "plain"] = "zero-snr"
    """plain leaves some signal at the last time step."""
    stochastic_depth: float = 0.1
    """How often the last block of a head is skipped."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(side % 64 for side in self.size):
            raise UnshadeError(f"each side of size must be a multiple of 64, not {self.size}")
        if not self.layers or not 0 <= self.stochastic_depth < 1:
            raise UnshadeError("layers must not be empty, and stochastic_depth from 0 to below 1")

    @property
    def one_layer_each(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.layers))

    @property
    def zero_snr(self) -> bool:
        return self.schedule == "zero-snr"


PRESETS: dict[str, tuple[str, TrainSettings]] = {
    "joint": ("Train the default model, starting from DINOv2.", JointSettings()),
    "joint-finetune": (
        "Go on from the shipped model or another --init, gently and on larger crops.",
        JointSettings(
            init=Path("weights/joint.safetensors"),
            steps=3000,
            batch=4,
            size=(384, 288),
            learning_rate=5e-4,
            warmup=50,
        ),
    ),
    "joint-tiny": (
        "Check data and set-up in a minute, with a network too small to be useful.",
        JointSettings(steps=100, batch=4, size=(64, 48), warmup=5, network="tiny", backbone_rate=1),
    ),
    "paper": (
        "Train IntrinsicDiffusion as published. It took its authors 65 hours on eight A100s.",
        DiffusionSettings(
            steps=320_000,
            batch=32,
            size=(384, 384),
            learning_rate=1e-5,
            warmup=500,
            average_decay=0.9999,
            checkpoint_minutes=20,
        ),
    ),
}
