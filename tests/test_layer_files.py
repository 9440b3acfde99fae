import sys
from dataclasses import replace

import imagecodecs
import numpy as np
import OpenImageIO as oiio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import Tag

import unshade
from unshade.core.colour import linear_to_srgb, srgb_to_linear
from unshade.core.geometry import normalise
from unshade.io import layer_notes
from unshade.io.photo import read_photo
from unshade.io.profiles import apply_profile, make_profile
from unshade.io.spaces import PROPHOTO
from unshade.io.writer import Picture, write_image, write_picture

NAMES = ("image", "albedo", "shading", "normals", "residual")
shapes = st.tuples(st.integers(1, 300), st.integers(1, 9))


def random_layers(shape, with_alpha=False):
    rng = np.random.default_rng(shape)
    image, albedo, shading, normals = rng.random((4, *shape, 3), np.float32)
    alpha = rng.choice(np.float32([0, 0.2, 1]), shape) if with_alpha else None
    profile = rng.bytes(42_000) if with_alpha else None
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


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 40_000, 2), (500, 400, 3), (9, 1, 4)])
def test_libpng_reads_back_a_pngs_every_bit(rng, tmp_path, shape, dtype):
    pixels = rng.integers(np.iinfo(dtype).max + 1, size=shape, dtype=dtype)[::-1]
    write_image(tmp_path / "a.png", pixels, {"Copyright": "Ada"})
    stored = imagecodecs.png_decode((tmp_path / "a.png").read_bytes())
    np.testing.assert_array_equal(np.atleast_3d(stored), pixels, strict=True)
    with Image.open(tmp_path / "a.png") as image:
        assert image.info["Copyright"] == "Ada"
        image.verify()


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


@pytest.mark.parametrize("suffix", [".exr", ".npz", ".png", ".tiff", ".psd"])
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


def test_directx_maps_are_named_so_and_differ_in_green_alone(tmp_path):
    layers = random_layers((5, 7))
    opengl, directx = (layers.save(tmp_path / "a.png", normals=n)[2] for n in ("opengl", "directx"))
    assert (opengl.name, directx.name) == ("a_normal_gl.png", "a_normal_dx.png")
    opengl, directx = (imagecodecs.png_decode(f.read_bytes()) / 65535 for f in (opengl, directx))
    np.testing.assert_allclose(directx, opengl * [1, -1, 1] + [0, 1, 0], atol=1e-4)
    np.testing.assert_allclose(unshade.load(tmp_path / "a.png").normals, layers.normals, atol=1e-4)


@pytest.mark.parametrize("suffix", [".png", ".psd"])
def test_shading_that_a_picture_clipped_comes_back_on_loading(tmp_path, suffix):
    albedo, shading = np.full((2, 20, 20, 3), 0.2, np.float32)
    albedo[0, 0], shading[5, 5] = 1, 4
    unshade.Decomposition(albedo * shading, albedo, shading, albedo).save(tmp_path / f"a{suffix}")
    np.testing.assert_allclose(unshade.load(tmp_path / f"a{suffix}").shading, shading, rtol=0.01)


def channels_of(path):
    buffer = oiio.ImageBuf(str(path))
    return lambda *names: oiio.ImageBufAlgo.channels(
        buffer, names
    ).get_pixels(), buffer.nativespec()


AP1 = [0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767]


@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize(
    ("tags", "colorspace"),
    [({"colorInteropID": "lin_ap1_scene"}, None), ({"chromaticities": AP1}, None), ({}, "ACEScg")],
)
def test_an_exr_keeps_its_plates_primaries_windows_and_values(
    rng, tmp_path, tags, colorspace, half
):
    plate = rng.uniform(-0.1, 6, (20, 30, 3)).astype(np.float16)
    kept = {"PixelAspectRatio": 2.0, "smpte:TimeCode": [0x01020304, 0], "FramesPerSecond": [24, 1]}
    picture = Picture((20, 30), plate.__getitem__, tags | kept, windows=[5, -7, -4, -4, 64, 48])
    write_picture(tmp_path / "in.exr", picture)
    layers = unshade.decompose(tmp_path / "in.exr", colorspace=colorspace)
    layers.save(tmp_path / "layers.npz")  # the plate's facts survive a detour
    unshade.load(tmp_path / "layers.npz").save(tmp_path / "out.exr", half=half)

    read, spec = channels_of(tmp_path / "out.exr")
    albedo, shading, residual = (
        read(*(f"{n}.{c}" for c in "RGB")) for n in ("albedo", "shading", "residual")
    )
    np.testing.assert_allclose(read("R", "G", "B"), plate, atol=1e-5)
    np.testing.assert_allclose(albedo * shading + residual, plate, atol=4e-3 if half else 1e-5)
    assert (spec.x, spec.y, spec.full_x, spec.full_y, spec.full_width, spec.full_height) == tuple(
        picture.windows
    )
    assert spec["colorInteropID"] == "lin_ap1_scene"
    assert (spec["PixelAspectRatio"], spec["smpte:TimeCode"]) == (2, (0x01020304, 0))
    assert spec.format == (oiio.HALF if half else oiio.FLOAT)
    np.testing.assert_allclose(unshade.load(tmp_path / "out.exr").albedo, layers.albedo, atol=2e-3)


BLENDS = {
    "NORMAL": lambda below, layer: layer,
    "MULTIPLY": np.multiply,
    "LINEAR_DODGE": np.add,
    "SUBTRACT": np.subtract,
}


@pytest.mark.parametrize("suffix", [".psd", ".psb"])
@given(shapes, st.booleans(), st.booleans())
def test_a_psds_blend_modes_and_merged_picture_give_the_photo(
    tmp_path_factory, suffix, shape, with_alpha, wide
):
    layers, path = random_layers(shape, with_alpha), tmp_path_factory.mktemp("x") / f"a{suffix}"
    stored = layers.image
    profile = make_profile(PROPHOTO, 1.8) if wide else None
    image = apply_profile(stored, profile) if wide else srgb_to_linear(stored)
    replace(layers, image=image, profile=profile).save(path)

    document, blended = PSDImage.open(path), 0
    assert [layer.name for layer in document if not layer.visible] == ["Original", "Normals"]
    assert Tag.LAYER_16 in document.tagged_blocks
    for layer in (layer for layer in document if layer.visible):
        blended = BLENDS[layer.blend_mode.name](blended, layer.numpy("color")).clip(0, 1)
    assert np.abs(blended - stored).max() < 0.25 / 255
    merged, loaded = read_photo(path), unshade.load(path)
    seen = layers.alpha > 0 if with_alpha else ...
    np.testing.assert_allclose(merged.linear[seen], image[seen], atol=1e-3)
    np.testing.assert_allclose(loaded.image, image, atol=2e-4)
    np.testing.assert_allclose(loaded.albedo, layers.albedo, atol=2e-3)
    np.testing.assert_allclose(loaded.normals, layers.normals, atol=1e-4)
    for alpha in (merged.alpha, loaded.alpha):
        assert np.allclose(alpha, layers.alpha, atol=1e-4) if with_alpha else alpha is None


def test_other_readers_see_a_psds_merged_picture(pixels, tmp_path):
    unshade.decompose(pixels).save(tmp_path / "a.psd")
    np.testing.assert_allclose(
        oiio.ImageBuf(str(tmp_path / "a.psd")).get_pixels(), pixels / 255, atol=1e-4
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on file size")
@pytest.mark.parametrize("suffix", [".png", ".tiff", ".exr", ".psd", ".npz"])
def test_a_write_that_runs_out_of_room_keeps_the_old_files(tmp_path, suffix):
    import resource

    files = random_layers((30, 9)).save(tmp_path / f"a{suffix}")
    before = {file: file.read_bytes() for file in files}
    layers, limits = random_layers((200, 9)), resource.getrlimit(resource.RLIMIT_FSIZE)
    largest = max(file.stat().st_size for file in layers.save(tmp_path / "fits" / f"a{suffix}"))
    for room in (100, largest // 2, largest - 5):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises((OSError, unshade.UnshadeError), match=rf"a\w*\{suffix}"):
                layers.save(tmp_path / f"a{suffix}")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert {file: file.read_bytes() for file in tmp_path.iterdir() if file.is_file()} == before
