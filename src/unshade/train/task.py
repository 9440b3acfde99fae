"""What the loop asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from torch import Tensor, nn
from torch.optim import Optimizer

type Batch = dict[str, Tensor]  # see batches.py
MAX_MATERIALS = 1024  # in one sample; more share numbers


class Task(ABC):
    network: nn.Module

    @abstractmethod
    def __init__(self, settings: Any) -> None: ...

    @classmethod
    def resumed(cls, settings: Any, saved: Mapping[str, Tensor]) -> Self:
        """With a network that the loop can load those tensors into."""
        return cls(settings)

    @abstractmethod
    def optimisers(self) -> list[Optimizer]:
        """At their peak learning rates; the loop scales those."""

    @abstractmethod
    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        """Weighted terms, each a mean over the batch. The loop minimises their sum."""

    @abstractmethod
    def pictures(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        """Columns of a picture grid, each [B, 3, H, W] ready to view."""

    @abstractmethod
    def export(self, network: nn.Module, folder: Path, provenance: dict[str, Any]) -> None:
        """Write what `--model FOLDER` loads."""
