"""Saved layers as training data."""

from dataclasses import replace

import numpy as np
import pytest

import unshade
from unshade.cli.main import main
from unshade.core.origin import Origin
from unshade.datasets.folders import read_sample
from unshade.datasets.model_labelled import ModelLabelled, layer_files, papered, sunlit
from unshade.datasets.textures import TextureAtlas
from unshade.train.batches import collate, open_sources
from unshade.train.settings import PRESETS


@pytest.fixture(scope="module")
def atlas():
    return TextureAtlas()


@pytest.fixture
def ball(labelled):
    sample = read_sample(labelled / "ball0_image.png")
    return unshade.Decomposition(sample.image, sample.albedo, sample.shading, sample.normals)


def draws(path, atlas, count=20):
    source = ModelLabelled([path], atlas)
    return [source.draw(0, (64, 48), np.random.default_rng(seed)) for seed in range(count)]


def test_what_decompose_wrote_is_one_sample_for_each_photo(photo, tmp_path):
    photo("in/a.png"), photo("in/deeper/b.jpg")
    for kind in ("png", "npz", "exr"):
        command = ["decompose", "in", "-o", kind, "--format", kind, "--resolution", "64"]
        assert main(command) == 0
        assert [path.name for path in layer_files(tmp_path / kind)] == [f"a.{kind}", f"b.{kind}"]
    (source,) = open_sources(replace(PRESETS["joint-tiny"][1], data=(tmp_path / "png",)))
    assert source.draw(1, (48, 32), np.random.default_rng(0)).albedo.shape == (32, 48, 3)
    assert layer_files(tmp_path / "in") == []


def test_the_labels_still_multiply_to_the_photo(ball, atlas, tmp_path):
    for sample in draws(ball.save(tmp_path / "ball.npz")[0], atlas):
        product = (sample.albedo * sample.shading).clip(0, 1)
        assert np.median(np.abs(sample.image - product)) < 0.03
        assert not sample.sharp_normals


def test_a_plate_s_scale_makes_no_difference(ball, atlas, tmp_path):
    scaled = {"image": ball.image / 4096, "shading": ball.shading / 4096}
    dim = replace(ball, **scaled, origin=Origin(scene_referred=True, white=1 / 4096))
    (usual,), (other,) = (
        draws(layers.save(tmp_path / "ball.npz")[0], atlas, 1) for layers in (ball, dim)
    )
    np.testing.assert_allclose(usual.shading, other.shading, rtol=1e-4)


def test_transparent_pixels_teach_nothing(ball, atlas, tmp_path):
    alpha = np.ones((48, 64), np.float32)
    alpha[:24] = 0
    batch = collate(draws(replace(ball, alpha=alpha).save(tmp_path / "ball.npz")[0], atlas, 2))
    for layer in ("albedo", "shading", "normals"):
        assert batch[f"{layer}_mask"].mean() == 0.5


def test_added_light_and_paper_keep_to_the_surfaces_that_face_their_way(atlas):
    normals = np.zeros((48, 64, 3), np.float32)
    normals[:, :32, 0], normals[:, 32:, 0] = 1, -1
    grey = np.full_like(normals, 0.5)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        lit = sunlit(grey, normals, rng)
        assert lit.min() == 0.5
        for changed in (lit != grey, papered(grey, normals, atlas, rng) != grey):
            assert changed[:, :32].any() != changed[:, 32:].any()
