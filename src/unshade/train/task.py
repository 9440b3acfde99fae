"""What the loop asks of a model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from torch import Tensor, nn
from torch.optim import Optimizer

Batch: TypeAlias = dict[str, Tensor]  # see batches.py
MAX_MATERIALS = 1024  # in one sample; more share numbers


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


@runtime_checkable
class Growing(Protocol):
    """A task whose network has not always had the same layers."""

    def fit(self, saved: Mapping[str, Tensor]) -> None:
        """Take the shape of the network in a checkpoint."""
        ...
