import pytest
import torch

from unshade.nets.convolution import enlarged_by_shifts, resized


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("size", [(1, 1), (5, 7)])
def test_enlarging_by_shifts_is_bilinear(scale, size):
    x = torch.rand(2, 3, *size, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(enlarged_by_shifts(x, scale), resized(x, scale=scale))
