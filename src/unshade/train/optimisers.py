"""The optimisers of our own networks."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from unshade.models.hardware import has_bfloat16

NOT_HIDDEN = ("head", "conv_out", "_embedding.weight")  # outputs and tables


class KernelMuon(Optimizer):
    """Muon (Jordan et al., 2024), for kernels too, with steps as large as AdamW's.

    Torch's own takes matrices one at a time, which keeps a GPU waiting, and always in bfloat16,
    which takes longer than the network where that is emulated.
    """

    def __init__(self, weights: Sequence[Tensor], rate: float) -> None:
        super().__init__(weights, {"lr": rate, "weight_decay": 0.05, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                alike[len(weight), weight.numel() // len(weight)].append(weight)
        for shape, weights in alike.items():
            slopes = [weight.grad.reshape(shape) for weight in weights]
            for weight in weights:
                if not self.state[weight]:
                    self.state[weight]["momentum_buffer"] = weight.new_zeros(shape)
            momenta = [self.state[weight]["momentum_buffer"] for weight in weights]
            torch._foreach_lerp_(momenta, slopes, 1 - group["momentum"])
            ahead = torch._foreach_lerp(slopes, momenta, group["momentum"])
            steps = _orthogonal(torch.stack(ahead)).unbind()
            matrices = [weight.view(shape) for weight in weights]
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(matrices, steps, alpha=-0.2 * group["lr"] * max(shape) ** 0.5)


def _orthogonal(matrices: Tensor) -> Tensor:  # [N, R, C]
    """Five Newton-Schulz steps bring every singular value near to 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp_min(1e-7)
    x = x.bfloat16() if has_bfloat16(x.device) else x
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.mT if tall else x).to(matrices.dtype).contiguous()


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
