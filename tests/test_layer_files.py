import imagecodecs
import numpy as np
import OpenImageIO as oiio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import unshade
from unshade.core.colour import linear_to_srgb
from unshade.core.geometry import normalise
from unshade.io import layer_notes

NAMES = ("image", "albedo", "shading", "normals", "residual")
shapes = st.tuples(st.integers(1, 300), st.integers(1, 9))


def random_layers(shape, with_alpha=False):
    rng = np.random.default_rng(shape)
    image, albedo, shading, normals = rng.random((4, *shape, 3), np.float32)
    alpha = rng.choice(np.float32([0, 0.2, 1]), shape) if with_alpha else None
    profile = rng.bytes(48_000) if with_alpha else None
    return unshade.Decomposition(
        image, albedo, 3 * shading**4, normalise(normals - 0.5), alpha, profile
    )


@pytest.mark.parametrize("suffix", [".exr", ".npz", ".EXR", ".NPZ"])
@given(shapes, st.booleans())
def test_exact_formats_give_back_every_bit(tmp_path_factory, suffix, shape, with_alpha):
    layers, path = random_layers(shape, with_alpha), tmp_path_factory.mktemp("x") / f"a{suffix}"
    assert layers.save(path) == [path]
    loaded = unshade.load(path)
    for name in (*NAMES, "alpha"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(layers, name), strict=True)
    assert loaded.profile == layers.profile


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@given(shapes, st.booleans())
def test_pictures_rebuild_the_photo_within_a_quarter_step(
    tmp_path_factory, suffix, shape, with_alpha
):
    layers, path = random_layers(shape, with_alpha), tmp_path_factory.mktemp("x") / f"a{suffix}"
    files = layers.save(path)
    for loaded in (unshade.load(path), unshade.load(files[2])):
        assert (
            np.abs(linear_to_srgb(loaded.image) - linear_to_srgb(layers.image)).max() < 0.25 / 255
        )
        np.testing.assert_allclose(loaded.albedo, layers.albedo, atol=1e-4)
        np.testing.assert_allclose(loaded.normals, layers.normals, atol=1e-4)
        assert loaded.profile == layers.profile
        if with_alpha:
            np.testing.assert_allclose(loaded.alpha, layers.alpha, atol=1e-4)


def test_pngs_are_sixteen_bit_with_colour_tagged_and_normals_not(tmp_path):
    layers = random_layers((5, 7))
    albedo, _, normals, _ = layers.save(tmp_path / "a.png")
    stored = imagecodecs.png_decode(albedo.read_bytes())
    np.testing.assert_allclose(stored / 65535, linear_to_srgb(layers.albedo), atol=1e-4)
    assert "srgb" in Image.open(albedo).info
    assert not {"srgb", "gamma", "icc_profile"} & Image.open(normals).info.keys()


def test_the_npz_has_the_five_names_and_they_obey_the_equation(tmp_path):
    random_layers((5, 7)).save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as arrays:
        assert set(arrays) == set(NAMES)
        rebuilt = arrays["albedo"] * arrays["shading"] + arrays["residual"]
        np.testing.assert_allclose(rebuilt, arrays["image"], atol=1e-6)


def test_the_exr_plate_is_unnamed_and_premultiplied(tmp_path):
    layers = random_layers((5, 7), with_alpha=True)
    layers.save(tmp_path / "a.exr")
    plate = oiio.ImageBufAlgo.channels(oiio.ImageBuf(str(tmp_path / "a.exr")), ("R", "G", "B"))
    np.testing.assert_array_equal(plate.get_pixels(), layers.image * layers.alpha[..., None])


@pytest.mark.parametrize("suffix", [".exr", ".npz", ".png", ".tiff"])
def test_files_from_the_future_and_cut_off_files_are_refused(suffix, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(layer_notes, "LAYERS_VERSION", 99)
        first, *_ = random_layers((50, 70)).save(tmp_path / f"a{suffix}")
    with pytest.raises(unshade.UnshadeError, match="newer Unshade"):
        unshade.load(first)
    random_layers((50, 70)).save(tmp_path / f"a{suffix}")
    first.write_bytes(first.read_bytes()[:5000])
    with pytest.raises(unshade.UnshadeError, match=first.name):
        unshade.load(first)


def test_an_unknown_suffix_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(unshade.UnshadeError, match=r"\.exr"):
        random_layers((2, 2)).save(tmp_path / "a.gif")
