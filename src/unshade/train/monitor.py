"""A run's progress bar, TensorBoard curves and picture grids."""

from collections import defaultdict
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from unshade.core.colour import linear_to_srgb
from unshade.core.progress import Bar
from unshade.train.checkpoint import Progress

STEPS_PER_POINT = 20
GRID_ROWS = 8


def colour_picture(linear: Tensor) -> Tensor:
    return torch.from_numpy(linear_to_srgb(linear.float().cpu().numpy()))


def normal_picture(normals: Tensor) -> Tensor:
    return (normals.float().cpu() + 1) / 2


class Monitor:
    def __init__(self, folder: Path, progress: Progress, enabled: bool) -> None:
        self.progress = progress
        # Points that a killed run wrote after its last checkpoint are dropped.
        self.writer = (
            SummaryWriter(folder / "tensorboard", purge_step=progress.step + 1) if enabled else None
        )
        layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self.bar = Bar(total=1.0, bar_format=layout, disable=None if enabled else True)
        self.pending: dict[str, list[Tensor]] = defaultdict(list)
        self.last_point = progress.samples, progress.seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._write_point()
        self.bar.close()
        if self.writer:
            self.writer.close()

    def record(self, terms: dict[str, Tensor], rate: float, done: float) -> None:
        for name, term in terms.items():
            self.pending[name].append(term.detach().clone())  # a compiled step reuses its memory
        self.rate = rate
        self.bar.update(min(done, 1) - self.bar.n)
        if self.progress.step % STEPS_PER_POINT == 0:
            self._write_point()

    def show(self, columns: list[Tensor]) -> None:
        if self.writer:
            rows = torch.cat(columns, dim=3)[:: max(1, len(columns[0]) // GRID_ROWS)]
            self.writer.add_image(
                "samples", torch.cat(list(rows), dim=1).clamp(0, 1), self.progress.step
            )
            self.writer.flush()

    def _write_point(self) -> None:
        means = {
            f"loss/{name}": float(torch.stack(values).mean())
            for name, values in self.pending.items()
        }
        self.pending.clear()
        if not (self.writer and means):
            return
        (samples, seconds), progress = self.last_point, self.progress
        self.last_point = progress.samples, progress.seconds
        total, speed = (
            sum(means.values()),
            (progress.samples - samples) / max(progress.seconds - seconds, 1e-3),
        )
        for name, value in (
            means | {"loss/total": total, "rate_share": self.rate, "samples_per_second": speed}
        ).items():
            self.writer.add_scalar(name, value, progress.step)
        self.bar.set_postfix_str(f"step {progress.step}, loss {total:.3f}, {speed:.1f} samples/s")
