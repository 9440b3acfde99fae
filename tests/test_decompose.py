"""The pipeline, with the packaged weights."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import unshade
from unshade.core.colour import decode_srgb, linear_to_srgb, luminance
from unshade.core.resample import resize
from unshade.metrics.normals import angles
from unshade.models.base import Prediction
from unshade.models.options import PACKAGED


@pytest.fixture(scope="module")
def layers(example):
    return unshade.decompose(example)


def assert_contract(layers, size):
    for name in ("image", "albedo", "shading", "normals", "residual"):
        layer = getattr(layers, name)
        assert (layer.shape, layer.dtype) == ((*size, 3), np.float32)
        assert np.isfinite(layer).all()
    assert 0 <= layers.albedo.min() <= layers.albedo.max() <= 1
    assert layers.shading.min() >= 0
    np.testing.assert_allclose(np.linalg.norm(layers.normals, axis=2), 1, atol=1e-4)
    rebuilt = layers.albedo * layers.shading + layers.residual
    np.testing.assert_allclose(rebuilt, layers.image, atol=1e-5, rtol=1e-6)


@settings(max_examples=10)
@given(st.integers(1, 700), st.integers(1, 700), st.integers(1, 4))
def test_any_size_and_channel_layout_meets_the_contract(height, width, channels):
    noise = np.random.default_rng(height).integers(0, 256, (height, width, channels), np.uint8)
    assert_contract(unshade.decompose(noise), (height, width))


@pytest.mark.parametrize("size", [(1, 1), (3, 40_000), (40_000, 1), (64, 64)])
@pytest.mark.parametrize(
    ("value", "linear"), [(0.0, False), (1.0, False), (0.0, True), (5e4, True)]
)
def test_blank_frames_and_strips_meet_the_contract(size, value, linear):
    assert_contract(unshade.decompose(np.full((*size, 3), value), linear=linear), size)


def test_the_layers_explain_the_photo_and_its_blown_windows_are_light(layers):
    clipped, unclipped = layers.image.min(axis=2) > 0.99, layers.image.max(axis=2) < 0.8
    assert np.abs(layers.residual[unclipped]).mean() < 0.03 * layers.image[unclipped].mean()
    assert np.abs(layers.residual[clipped]).mean() < 0.3
    assert np.median(layers.shading[clipped]) > 1


def test_a_mirrored_photo_negates_normal_x(layers, example):
    mirrored = unshade.decompose(np.asarray(Image.open(example))[:, ::-1])
    assert np.median(angles(mirrored.normals[:, ::-1] * [-1, 1, 1], layers.normals)) < 8


def test_a_photo_has_the_same_layers_at_512_pixels_and_at_4k(example):
    small, large = (
        unshade.decompose(Image.open(example).resize((width, width * 3 // 4), Image.LANCZOS))
        for width in (512, 3840)
    )
    for name in ("albedo", "shading"):
        ours, shrunk = getattr(small, name), resize(getattr(large, name), 384, 512)
        assert np.abs(ours - shrunk).mean() < 0.05 * ours.mean()
    assert angles(small.normals, resize(large.normals, 384, 512)).mean() < 2


def test_a_shadow_thrown_on_the_photo_goes_to_the_shading(layers):
    y, x = np.indices(layers.image.shape[:2]) / len(layers.image)
    shadow = 1 - 0.6 / (1 + np.exp(-12 * (x + 0.4 * y - 0.9)))[..., None]
    shaded = unshade.decompose(linear_to_srgb(layers.image * shadow))
    change = {
        name: np.log(luminance(getattr(shaded, name)) / luminance(getattr(layers, name))).std()
        for name in ("albedo", "shading")
    }
    assert change["albedo"] < change["shading"] / 2


def test_a_large_photo_keeps_its_fine_print_in_the_albedo(example):
    large = np.asarray(Image.open(example).resize((3072, 2304), Image.Resampling.BICUBIC))
    stripes = np.where(np.arange(3072) % 2, 1, 0.8)[:, None]
    layers = unshade.decompose((large * stripes).astype(np.uint8))

    def contrast(layer):
        return np.median(layer[:, 1::2] / (layer[:, ::2] + 1e-6))

    assert contrast(layers.albedo) == pytest.approx(contrast(layers.image), rel=0.05)
    assert contrast(layers.shading) == pytest.approx(1, abs=0.02)


def test_colour_under_zero_alpha_has_no_effect(pixels, rng):
    alpha = np.tile(np.linspace(-200, 400, 96).clip(0, 255).astype(np.uint8), (64, 1))
    hidden = np.where(alpha[..., None] > 0, pixels, rng.integers(0, 256, pixels.shape, np.uint8))
    first, second = (unshade.decompose(np.dstack([rgb, alpha])) for rgb in (pixels, hidden))
    for name in ("albedo", "shading", "normals"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
    np.testing.assert_allclose(first.alpha, alpha / 255, atol=1e-6)
    np.testing.assert_array_equal(second.image, decode_srgb(hidden))


def test_the_scale_of_scene_light_changes_only_the_shading(layers):
    light = resize(layers.image, 96, 128) ** 1.5
    dim, bright = (unshade.decompose(light * gain, linear=True) for gain in (1 / 64, 64))
    np.testing.assert_allclose(dim.albedo, bright.albedo, atol=1e-4)
    np.testing.assert_allclose(dim.shading * 4096, bright.shading, rtol=1e-3)


class Uniform:
    """A model with arbitrary scales, as the interface allows."""

    name = "uniform"

    def __init__(self, albedo):
        self.albedo = albedo

    def checksum(self):
        return ""

    def working_size(self, height, width):
        return 16, 16

    def predict(self, image):
        return Prediction(np.full_like(image, self.albedo), 0.01 * image, np.ones_like(image))


def test_the_pipeline_fixes_any_models_scale(pixels):
    layers = unshade.decompose(pixels // 2, Uniform(40))
    assert_contract(layers, pixels.shape[:2])
    assert np.abs(layers.residual).mean() < 0.1 * layers.image.mean()


def test_values_that_are_not_finite_are_never_returned(pixels):
    with pytest.raises(unshade.UnshadeError, match="not finite"):
        unshade.decompose(pixels, Uniform(np.nan))


def test_the_default_path_imports_nothing_heavy(example, tmp_path):
    script = (
        "import sys; from unshade.cli.main import main; main(sys.argv[1:]);"
        "print(sorted({'torch', 'mitsuba', 'scipy', 'huggingface_hub'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, "decompose", example, "-o", tmp_path]
    assert subprocess.check_output(command, text=True).splitlines()[-1] == "[]"


def test_the_packaged_model_fits_its_budget_and_names_no_paths():
    assert (PACKAGED / "joint.onnx").stat().st_size <= 45e6
    assert b"site-packages" not in (PACKAGED / "joint.onnx").read_bytes()


def test_decomposing_leaves_no_telemetry_in_the_users_home(example, tmp_path):
    script = f"import unshade; unshade.decompose({str(example)!r})"
    subprocess.run([sys.executable, "-c", script], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.rglob("*")) == []
