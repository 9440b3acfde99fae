import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade.core.colour import (
    clip_keeping_hue,
    decode_srgb,
    kelvin_to_rgb,
    linear_to_srgb,
    quantise,
    srgb_to_linear,
)
from unshade.core.enlarge import enlarge
from unshade.core.resample import resize
from unshade.io.atomic import atomic_path


def test_srgb_curve_meets_its_published_points():
    encoded = np.array([0, 0.04045, 0.5, 1])
    np.testing.assert_allclose(srgb_to_linear(encoded), [0, 0.0031308, 0.214041, 1], atol=1e-6)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_stored_value_survives_decoding_and_encoding(dtype):
    values = np.arange(np.iinfo(dtype).max + 1).astype(dtype).reshape(-1, 16, 1)
    np.testing.assert_array_equal(quantise(linear_to_srgb(decode_srgb(values)), dtype), values)


def test_an_overexposed_colour_keeps_its_hue_and_the_rest_are_only_clipped():
    linear = np.full((2, 3, 3), [0.5, -0.1, 1], np.float32)
    expected = linear.clip(0, 1)
    np.testing.assert_array_equal(clip_keeping_hue(linear), expected)
    linear[1, 0], expected[1, 0] = (4, 2, 0), (1, 0.5, 0)
    np.testing.assert_allclose(clip_keeping_hue(linear), expected, atol=1e-6)


def test_black_bodies_run_from_orange_through_white_to_blue():
    # CIE illuminant A in Rec.709.
    np.testing.assert_allclose(kelvin_to_rgb(2856), [1.845, 0.826, 0.233], atol=0.01)
    np.testing.assert_allclose(kelvin_to_rgb(6504), 1, atol=0.05)
    assert kelvin_to_rgb(12_000)[2] > 1.4


@given(st.integers(1, 40), st.integers(1, 40))
def test_resizing_keeps_the_mean_whichever_sides_shrink(height, width):
    image = np.random.default_rng(0).random((20, 20, 3), np.float32)
    resized = resize(image, height, width)
    assert resized.shape == (height, width, 3)
    assert resized.mean() == pytest.approx(image.mean(), abs=0.02)


def enlarged(albedo, shading, normals=None):
    """What enlargement recovers from perfect layers an eighth of the size."""
    normals = np.ones_like(albedo) / 3**0.5 if normals is None else normals
    photo = albedo * shading
    small = (
        resize(x, len(photo) // 8, photo.shape[1] // 8) for x in (photo, albedo, shading, normals)
    )
    return enlarge(photo, *small)


def test_texture_finer_than_the_model_sees_lands_in_the_albedo(rng):
    albedo = rng.uniform(0.3, 0.7, (256, 256, 3)).astype(np.float32)
    shading = np.linspace(0.5, 1, 256, dtype=np.float32)[:, None, None] * np.ones_like(albedo)
    new_albedo, new_shading, _ = enlarged(albedo, shading)
    np.testing.assert_allclose(new_albedo, albedo, atol=0.03)
    np.testing.assert_allclose(new_shading, shading, atol=0.03)


def test_a_crease_comes_back_sharp_in_shading_and_normals_and_not_in_the_albedo():
    y, x = np.indices((256, 256))
    lit = (x + 0.3 * y > 150)[..., None]
    albedo = np.full((256, 256, 3), 0.5, np.float32)
    shading = np.where(lit, 1.0, 0.3).astype(np.float32) * np.ones(3, np.float32)
    normals = np.where(lit, [0.6, 0, 0.8], [-0.6, 0, 0.8]).astype(np.float32)
    layers = enlarged(albedo, shading, normals)
    for layer, truth in zip(layers[1:], (shading, normals), strict=True):
        blurred = resize(resize(truth, 32, 32), 256, 256)
        assert np.abs(layer - truth).mean() < np.abs(blurred - truth).mean() / 4
    assert np.abs(layers[0] - albedo).max() < 0.1  # the edge itself is a factor of 3


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as partial:
        partial.write_text("half of the n")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]
