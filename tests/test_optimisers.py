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
