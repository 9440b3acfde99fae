import copy

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from unshade.train import optimisers


class Types(TorchDispatchMode):
    seen = frozenset()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        self.seen |= {getattr(result, "dtype", None)}
        return result


def test_muon_takes_the_same_step_without_emulating_bfloat16(monkeypatch):
    steps = []
    for native in (True, False):
        monkeypatch.setattr(optimisers, "has_bfloat16", lambda _, native=native: native)
        torch.manual_seed(0)
        weight = torch.nn.Parameter(torch.zeros(16, 24))
        muon = optimisers.KernelMuon([weight], 0.1)
        weight.grad = torch.randn(16, 24)
        with Types() as types:
            muon.step()
        assert (torch.bfloat16 in types.seen) == native
        steps.append(weight.detach().numpy())
    assert abs(steps[1] - steps[0]).max() < 0.05 * abs(steps[0]).max()


def test_muon_steps_as_torchs_does_and_goes_on_from_its_state():
    torch.manual_seed(0)
    shapes = [(16, 24), (24, 16), (16, 24)]
    ours, theirs = ([torch.nn.Parameter(torch.ones(shape)) for shape in shapes] for _ in "ab")
    reference = torch.optim.Muon(theirs, 0.1, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    muon = optimisers.KernelMuon(ours, 0.1)
    for step in range(4):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = other.grad = torch.randn_like(one)
        muon.step()
        reference.step()
        if step == 1:  # as a checkpoint of release 0.3.0 holds it
            muon = optimisers.KernelMuon(ours, 1)
            muon.load_state_dict(copy.deepcopy(reference.state_dict()))
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).abs().mean() < 0.03 * (other - 1).abs().mean()
