"""A task's network with its optimisers and the moving average of its weights."""

import copy

from accelerate import Accelerator
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from unshade.train.checkpoint import Stateful
from unshade.train.task import Task

MAX_GRADIENT_NORM = 1.0


class Learner:
    def __init__(self, task: Task, accelerator: Accelerator) -> None:
        self.accelerator = accelerator
        bare = task.network.to(accelerator.device)
        self.averaged = copy.deepcopy(bare).requires_grad_(False).eval()
        pairs = zip(self.averaged.parameters(), bare.parameters(), strict=True)
        self.means, self.weights = map(
            list, zip(*(pair for pair in pairs if pair[1].requires_grad), strict=True)
        )
        # Batch statistics are averaged with the weights that they belong to.
        buffers = zip(self.averaged.buffers(), bare.buffers(), strict=True)
        self.statistics = [pair for pair in buffers if pair[1].is_floating_point()]
        self.network, *self.optimisers = accelerator.prepare(bare, *task.optimisers())
        self.peaks = [[group["lr"] for group in o.param_groups] for o in self.optimisers]

        self.parts: dict[str, Stateful] = {"network": bare, "averaged": self.averaged}
        self.parts |= {f"optimiser{i}": optimiser for i, optimiser in enumerate(self.optimisers)}
        if accelerator.scaler:
            self.parts["scaler"] = accelerator.scaler

    def descend(self, terms: dict[str, Tensor], rate: float) -> bool:
        """One step at that share of the peak rates. False means skipped, for a bad gradient."""
        self.accelerator.backward(sum(terms.values()))
        finite = bool(self.accelerator.clip_grad_norm_(self.weights, MAX_GRADIENT_NORM).isfinite())
        for optimiser, peaks in zip(self.optimisers, self.peaks, strict=True):
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * rate
            # Accelerate's wrappers would each update the fp16 scaler, which is due once a step.
            if finite:
                optimiser.optimizer.step()
            optimiser.zero_grad()
        if self.accelerator.scaler:
            self.accelerator.scaler.update()
        return finite

    def average(self, decay: float) -> None:
        get_ema_multi_avg_fn(decay)(self.means, self.weights, None)
        for mean, latest in self.statistics:
            mean.lerp_(latest, 1 - decay)
