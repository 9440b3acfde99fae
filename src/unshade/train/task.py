"""What the loop asks of a model."""

from pathlib import Path
from typing import Any, Protocol, TypeAlias

from torch import Tensor, nn
from torch.optim import Optimizer

Batch: TypeAlias = dict[str, Tensor]  # see batches.py


class Task(Protocol):
    network: nn.Module

    def optimisers(self) -> list[Optimizer]:
        """At their peak learning rates; the loop scales those."""
        ...

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        """Weighted terms, each a mean over the batch. The loop minimises their sum."""
        ...

    def pictures(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        """Columns of a picture grid, each [B, 3, H, W] ready to view."""
        ...

    def export(self, network: nn.Module, folder: Path, provenance: dict[str, Any]) -> None:
        """Write what `--model FOLDER` loads."""
        ...
