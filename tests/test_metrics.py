"""The known answers come from running each measure's reference implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade.metrics.normals import AnglePool, angles
from unshade.metrics.scale_invariant import (
    best_gain,
    dssim,
    grosse_lmse,
    lmse,
    mse,
    reconstruction_mse,
)


@pytest.mark.parametrize(
    ("seed", "size", "hole", "expected"),
    [
        (0, (40, 60), False, (1.47748732, 0.01310177, 0.01304845, 0.04925964)),
        (0, (40, 60), True, (1.47917988, 0.01299554, 0.01188114, 0.04324343)),
        (1, (33, 47), False, (1.47937847, 0.01314055, 0.01292386, 0.05054604)),
    ],
)
def test_mse_lmse_and_dssim_known_answers(seed, size, hole, expected):
    r = np.random.RandomState(seed)
    truth = r.rand(3, *size).transpose(1, 2, 0)
    predicted, mask = 0.5 * truth + 0.2 * r.rand(3, *size).transpose(1, 2, 0), np.ones_like(truth)
    mask[:16, :20] = not hole
    scores = [measure(predicted, truth, mask) for measure in (best_gain, mse, lmse, dssim)]
    assert scores == pytest.approx(expected, abs=1e-7)


def test_reconstruction_known_answers():
    albedo, shading, extra = np.random.RandomState(2).rand(3, 3, 8, 8).transpose(0, 2, 3, 1)
    photo, mask = (1.5 * albedo * shading + 0.1 * extra).clip(0, 1), np.ones_like(albedo)
    lights = shading, shading.mean(axis=2, keepdims=True)
    scores = [reconstruction_mse(albedo, 1.5 * light, photo, mask) for light in lights]
    assert scores == pytest.approx([0.00182714, 0.02811085], abs=1e-7)
    assert mse(albedo * shading, photo, mask) == pytest.approx(0.00405391, abs=1e-7)


@pytest.mark.parametrize(
    ("predicted", "mask", "expected"),
    [
        ([1, 2, 3, 4], [1, 1, 1, 1], (0.153333, 0.018667)),
        ([1, 2, 3, 4], [1, 1, 1, 0], (0.1, 0)),
        ([0, 0, 0, 0], [1, 1, 1, 1], (0, 0.195)),
    ],
)
def test_gain_and_mse_of_four_pixels(predicted, mask, expected):
    arrays = np.reshape([predicted, [0.1, 0.2, 0.3, 0.8], mask], (3, 2, 2, 1))
    assert (best_gain(*arrays), mse(*arrays)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("hole", "expected"), [(False, (0.05420297, 0.06216235)), (True, (0.05385060, 0.06165565))]
)
def test_grosse_known_answers(hole, expected):
    shading, albedo, noise = np.random.RandomState(3).rand(3, 40, 60, 1)
    mask = np.ones_like(albedo)
    mask[:16, :20] = not hole
    scores = grosse_lmse(2 * shading + noise, shading, mask), grosse_lmse(albedo**2, albedo, mask)
    assert scores == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("measure", [mse, lmse, grosse_lmse])
@given(st.floats(0.1, 100), st.integers(1, 50), st.integers(1, 50))
def test_a_gain_is_free(measure, gain, height, width):
    predicted, truth = np.random.default_rng(0).uniform(0.2, 1, (2, height, width, 3))
    mask = np.ones_like(truth)
    assert measure(gain * predicted, truth, mask) == pytest.approx(measure(predicted, truth, mask))


def test_normal_errors_of_four_pixels():
    turns, pool = np.radians([0, 10, 20, 90]), AnglePool()
    predicted = 2 * np.column_stack([np.sin(turns), 0 * turns, np.cos(turns)])
    pool.add(angles(predicted, np.tile([0, 0, 1], (4, 1))))
    summary = pool.summary()
    assert summary.pop("normal_median") == pytest.approx(10, abs=0.0051)
    assert list(summary.values()) == pytest.approx([30, 46.368092, 0.5, 0.75, 0.75], abs=1e-6)


def test_normal_errors_known_answers_pool_over_images():
    r = np.random.RandomState(4)
    truth = r.randn(3, 9, 9)
    predicted, valid = truth + 0.3 * r.randn(3, 9, 9), r.rand(9, 9) > 0.2
    errors, pool = angles(predicted[:, valid].T, truth[:, valid].T), AnglePool()
    pool.add(errors[:5])
    pool.add(errors[5:])
    summary = pool.summary()
    assert summary.pop("normal_median") == pytest.approx(12.179844, abs=0.005)
    expected = [16.108674, 20.5075, 0.465517, 0.775862, 0.87931]
    assert list(summary.values()) == pytest.approx(expected, abs=1e-6)
