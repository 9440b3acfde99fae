import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade import UnshadeError, colorful_shading
from unshade.core.resample import resize


def scene(seed=0):
    rng = np.random.default_rng(seed)
    albedo = np.kron(rng.uniform(0.2, 0.9, (6, 8, 3)), np.ones((24, 24, 1)))
    return albedo, resize(rng.uniform(0.4, 1.2, (4, 5)), 144, 192)


@given(st.tuples(*[st.floats(0.3, 2)] * 3))
def test_layers_that_lack_only_the_light_colour_keep_their_values(light):
    albedo, grey = (layer[::4, ::4] for layer in scene())
    result = colorful_shading(albedo * grey[..., None] * light, albedo, grey)
    np.testing.assert_allclose(result.light_color, np.divide(light, np.mean(light)), rtol=2e-3)
    np.testing.assert_allclose(result.albedo, albedo, rtol=5e-3)
    np.testing.assert_allclose(result.shading, grey[..., None] * light, rtol=5e-3)


def test_a_wrong_patch_does_not_tint_the_light_and_is_mended():
    albedo, grey = scene()
    image, wrong = albedo * grey[..., None] * [1.3, 1, 0.7], albedo.copy()
    wrong[20:40, 30:110] *= [0.5, 1, 1.4]
    result = colorful_shading(image, wrong, grey)
    np.testing.assert_allclose(result.light_color, [1.3, 1, 0.7], atol=0.01)
    assert np.abs(result.albedo - albedo)[20:40, 30:110].mean() < 0.01


def test_a_broad_fault_is_mended_in_the_shading_and_a_fine_one_in_the_albedo():
    albedo, grey = scene()
    wrong, image = grey.copy(), albedo * grey[..., None]
    wrong[:, 130:] -= 0.2
    image[50:54, 50:54] *= 0.5
    result = colorful_shading(image, albedo, wrong)
    assert np.abs(result.shading.mean(axis=2) - grey)[:, 140:].mean() < 0.04
    np.testing.assert_allclose(result.albedo[51, 51], albedo[51, 51] / 2, rtol=0.05)


@pytest.mark.parametrize("size", [(1, 1), (1, 40), (30, 20)])
def test_black_stays_finite(size):
    black = np.zeros((*size, 3))
    assert all(np.isfinite(layer).all() for layer in colorful_shading(black, black, black))


def test_layers_of_another_size_are_refused():
    albedo, grey = scene()
    with pytest.raises(UnshadeError, match=r"\(144, 191\)"):
        colorful_shading(albedo, albedo, grey[:, 1:])
