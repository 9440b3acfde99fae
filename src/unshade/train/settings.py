"""Typed settings and their presets. Importing this does not load torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from unshade.core.errors import UnshadeError
from unshade.models.options import PAPER_BASE, Layer


@dataclass(frozen=True)
class TrainSettings:
    """What the loop needs, for any model."""

    data: tuple[Path, ...] = ()
    """Folders of views from `unshade synth`, of layers from `unshade decompose`, in the sample
    layout, or of Hypersim, InteriorVerse or DIODE. Each is one data set."""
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
    repeats: int = 1
    """How often each sample is used, some steps apart and a little altered. Above 1, fewer have
    to be made, for a GPU that learns faster than its cores can make them."""
    size: tuple[int, int] = (256, 192)
    """Width and height of the crops, in multiples of 16. Every fourth step swaps them."""
    learning_rate: float = 1.5e-3
    """The peak, after the warm-up."""
    final_rate: float = 0
    """The learning rate at the end, as a share of the peak. Above 0 when another run follows."""
    warmup: int = 100
    """Steps over which the learning rate rises."""
    average_decay: float = 0.995
    """Decay of the moving average of the weights, which is what gets exported."""
    precision: Literal["auto", "bf16", "fp16", "no"] = "auto"
    """Mixed precision. auto takes bf16 where the hardware has it, and fp16 on older GPUs."""
    compile: bool = False
    """Compile the network and its losses. That takes minutes, and pays on a long GPU run."""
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
        for name in ("steps", "batch", "repeats", "warmup", "learning_rate", "minutes", "taper"):
            if (value := getattr(self, name, None)) is not None and not value > 0:
                raise UnshadeError(f"{name} must be above 0, not {value}")
        if self.batch % self.repeats:
            raise UnshadeError(f"batch must be a multiple of repeats, and {self.batch} is not")
        for name in ("seed", "workers", "tuned_blocks", "backbone_rate"):
            if (value := getattr(self, name, None)) is not None and value < 0:
                raise UnshadeError(f"{name} must be at least 0, not {value}")
        for name in ("final_rate", "recall"):
            if not 0 <= (value := getattr(self, name, 0)) <= 1:
                raise UnshadeError(f"{name} must be from 0 to 1, not {value}")
        if not 0 <= self.average_decay < 1:
            raise UnshadeError(f"average_decay must be from 0 to below 1, not {self.average_decay}")

    needs_labels: ClassVar[bool] = True  # or a plain photo teaches it something too

    @property
    def use(self) -> str:
        """What a finished run's folder is for."""
        return "--model"

    @property
    def needed_layers(self) -> tuple[str, ...]:
        return self.one_layer_each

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
    grow: bool = False
    """Give init's network any layers that it lacks of the shipped one. They start silent."""
    recall: float = 0
    """First move init's backbone this share of the way back to the published one. That restores
    some of what it knew of real photos."""
    tuned_blocks: int = 6
    """How many of the backbone's last blocks learn."""
    backbone_rate: float = 0.05
    """The backbone's learning rate, as a share of the rest's."""
    taper: float = 1
    """Each backbone block's rate, as a share of the next one's. Early blocks are easily spoilt."""


@dataclass(frozen=True)
class NiidSettings(TrainSettings):
    stage: Literal["normals", "warm-up", "shading", "reflectance", "whole"] = "normals"
    """Which part learns, from which losses."""
    init: Path | None = None
    """The run of the stage before, or its niid.safetensors."""
    network: Literal["full", "tiny"] = "full"
    """tiny has a narrow random backbone and needs no download. Ignored with init."""

    @property
    def use(self) -> str:
        return "niid-warm-up --init" if self.stage == "normals" else "--model"

    @property
    def needed_layers(self) -> tuple[str, ...]:
        single = {"normals": ("normals",), "shading": ("shading",), "reflectance": ("albedo",)}
        return single.get(self.stage, ("albedo", "shading"))


@dataclass(frozen=True)
class AutoencoderSettings(TrainSettings):
    needs_labels = False

    @property
    def use(self) -> str:
        return "small-base --init"


@dataclass(frozen=True)
class BaseSettings(TrainSettings):
    needs_labels = False

    init: Path | None = None
    """The run of small-autoencoder."""

    @property
    def use(self) -> str:
        return "diffusion-small --base"


@dataclass(frozen=True)
class DiffusionSettings(TrainSettings):
    init: Path | None = None
    """Go on from a finished run, or from the authors' folder, on its own base or --base."""
    base: str = PAPER_BASE
    """The frozen model: Stable Diffusion 1.x or 2.x in diffusers' layout, by hub id or folder."""
    layers: tuple[Layer, ...] = ("albedo", "shading", "normals")
    """What it learns to make."""
    encoder: Literal["swinv2", "swinv2-dinov2", "original"] = "swinv2"
    """swinv2-dinov2 adds frozen DINOv2 features. original is ControlNet's own encoder."""
    schedule: Literal["zero-snr", "plain"] = "zero-snr"
    """plain leaves some signal at the last time step."""
    stochastic_depth: float = 0.1
    """How often the last block of a head is skipped."""
    optimiser: Literal["adamw", "muon"] = "adamw"
    """muon learns faster where most of the network is new."""
    small: bool = False
    """Export in half precision, with a copy of the base, to be run at twice the crops' size."""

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
    "joint": (
        "Train the default model, starting from DINOv2.",
        JointSettings(tuned_blocks=8, backbone_rate=0.015, taper=0.8),
    ),
    "joint-finetune": (
        "Go on from the shipped model or another --init, gently and on larger crops.",
        JointSettings(
            init=Path("weights/joint.safetensors"),
            steps=3000,
            batch=4,
            size=(384, 288),
            learning_rate=4e-4,
            tuned_blocks=8,
            backbone_rate=0.025,
            taper=0.8,
            warmup=50,
        ),
    ),
    "joint-tiny": (
        "Check data and set-up in a minute, with a network too small to be useful.",
        JointSettings(steps=100, batch=4, size=(64, 48), warmup=5, network="tiny", backbone_rate=1),
    ),
    "niid-normals": (
        "Train NIID-Net's normal module, which every later stage keeps frozen.",
        NiidSettings(steps=2000, learning_rate=3e-3),
    ),
    "niid-warm-up": (
        "Then its decomposition network, with the lighting held smooth everywhere.",
        NiidSettings(stage="warm-up", steps=2400, size=(192, 144), learning_rate=3e-3),
    ),
    "niid-shading": (
        "Then that network's encoder and lighting decoder, on the shading loss.",
        NiidSettings(stage="shading", steps=600, size=(192, 144), warmup=20),
    ),
    "niid-reflectance": (
        "Then its reflectance decoder, on the reflectance loss.",
        NiidSettings(stage="reflectance", steps=300, size=(192, 144), warmup=20),
    ),
    "niid-whole": (
        "Then all of that network, gently. This ends the training of niid.",
        NiidSettings(stage="whole", steps=900, learning_rate=1e-3, warmup=20),
    ),
    "small-autoencoder": (
        "Train the autoencoder of a small diffusion base, on photos and layers.",
        AutoencoderSettings(steps=3000, batch=4, size=(96, 96), learning_rate=3e-3, warmup=50),
    ),
    "small-base": (
        "Then that base's prompt-conditioned U-Net.",
        BaseSettings(steps=1800, batch=6, size=(128, 128), learning_rate=2e-3, warmup=50),
    ),
    "diffusion-small": (
        "Then IntrinsicDiffusion's joint ControlNet on that base, as the paper preset does.",
        DiffusionSettings(
            base="",
            steps=2600,
            batch=9,
            size=(256, 192),
            learning_rate=2e-3,
            warmup=50,
            encoder="swinv2-dinov2",
            stochastic_depth=0,
            optimiser="muon",
            small=True,
        ),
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
