"""The optimisers of our own networks."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.overrides import TorchFunctionMode

from unshade.models.hardware import has_bfloat16

NOT_HIDDEN = ("head", "conv_out", "_embedding.weight")  # outputs and tables


class KernelMuon(torch.optim.Muon):
    """Torch's Muon takes only matrices, so it is given each kernel's memory as one."""

    def __init__(self, weights: Sequence[Tensor], rate: float) -> None:
        self.kernels = [weight for weight in weights if weight.ndim > 2]
        matrices = [w if w.ndim == 2 else w.detach().view(len(w), -1) for w in weights]
        for weight, matrix in zip(weights, matrices, strict=True):
            if weight is not matrix:
                weight.register_post_accumulate_grad_hook(partial(_share_gradient, matrix))
        super().__init__(matrices, rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")

    def step(self, closure: Any = None) -> Any:
        """It works in bfloat16. Where that is emulated, it takes longer than the network."""
        native = has_bfloat16(self.param_groups[0]["params"][0].device)
        with nullcontext() if native else _StayInFloat32():
            return super().step(closure)

    def zero_grad(self, set_to_none: bool = True) -> None:
        super().zero_grad(set_to_none)
        for kernel in self.kernels:
            kernel.grad = None


class _StayInFloat32(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (Tensor.clone if func is Tensor.bfloat16 else func)(*args, **kwargs or {})


def _share_gradient(matrix: Tensor, kernel: Tensor) -> None:
    assert kernel.grad is not None
    matrix.grad = kernel.grad.view_as(matrix)


def muon_and_adam(
    network: nn.Module, rate: float, backbone_share: float = 0, taper: float = 1
) -> list[Optimizer]:
    """Muon for the new hidden matrices, where it learns faster; AdamW for the rest.

    Each block of the backbone learns at `taper` times the rate of the one after it.
    """
    hidden, other = [], []
    blocks: dict[str, list[Tensor]] = defaultdict(list)
    for name, parameter in network.named_parameters():
        if not parameter.requires_grad:
            continue
        if name.startswith("backbone"):
            blocks[name.split(".")[2] if taper != 1 else "all"].append(parameter)
        elif parameter.ndim in (2, 4) and not any(part in name for part in NOT_HIDDEN):
            hidden.append(parameter)
        else:
            other.append(parameter)
    adam_groups: list[dict[str, Any]] = [{"params": other}]
    for later, block in enumerate(list(blocks.values())[::-1] or [[]]):
        adam_groups.append({"params": block, "lr": rate * backbone_share * taper**later})
    return [
        KernelMuon(hidden, rate),
        torch.optim.AdamW(adam_groups, rate, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]
