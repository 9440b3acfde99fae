import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps

from unshade.core.colour import decode_srgb, linear_to_srgb, to_unit
from unshade.core.errors import UnshadeError
from unshade.io.photo import read_photo
from unshade.io.profiles import apply_profile, make_profile
from unshade.io.spaces import LINEAR
from unshade.io.writer import write_image


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def test_every_kind_of_source_gives_the_same_photo(pixels, tmp_path):
    path = tmp_path / "Küche 台所.PNG"
    Image.fromarray(pixels).save(path)
    sources = [path, str(path), path.read_bytes(), Image.fromarray(pixels), pixels]
    for source in [*sources, pixels.astype(np.uint16) * 257, pixels / 255]:
        photo = read_photo(source)
        assert photo.linear.dtype == np.float32
        np.testing.assert_allclose(photo.linear, decode_srgb(pixels), atol=1e-6)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_come_upright(pixels, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(Image.fromarray(pixels), kind, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data)))) / 255
    assert upright.shape == ((96, 64, 3) if orientation > 4 else (64, 96, 3))
    for source in (data, Image.open(io.BytesIO(data))):
        assert np.abs(linear_to_srgb(read_photo(source).linear) - upright).mean() < 0.005


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_alpha_stays_straight(pixels, rng, kind):
    alpha = rng.integers(1, 256, pixels.shape[:2], np.uint8)
    photo = read_photo(encoded(Image.fromarray(np.dstack([pixels, alpha])), kind, lossless=True))
    np.testing.assert_array_equal(photo.linear, decode_srgb(pixels))
    np.testing.assert_allclose(photo.alpha, alpha / 255, atol=1e-6)


def test_an_exr_is_linear_and_premultiplied(tmp_path):
    write_image(tmp_path / "a.exr", np.full((2, 2, 4), [2, 1, 0.25, 0.5], np.float32))
    photo = read_photo(tmp_path / "a.exr")
    assert photo.linear[0, 0].tolist() == [4, 2, 0.5]
    assert photo.origin.scene_referred


def test_sixteen_bits_are_kept(rng, tmp_path):
    deep = rng.integers(0, 65536, (8, 8, 3), np.uint16)
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(deep))
    np.testing.assert_array_equal(read_photo(tmp_path / "deep.png").linear, decode_srgb(deep))


@pytest.mark.parametrize("mode", ["L", "LA", "P", "1", "CMYK", "I;16"])
def test_other_modes_read_as_pillow_shows_them(pixels, mode):
    grey = Image.fromarray(pixels).convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    image = deep if mode == "I;16" else Image.fromarray(pixels).convert(mode)
    shown = np.asarray((grey if mode == "I;16" else image).convert("RGB"))
    for source in (image, encoded(image, "TIFF" if mode == "CMYK" else "PNG")):
        np.testing.assert_allclose(read_photo(source).linear, decode_srgb(shown), atol=1e-6)


def test_a_profile_is_applied_unclipped_and_travels_along():
    p3 = make_profile((0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329))
    photo = read_photo(encoded(Image.new("RGB", (2, 2), "red"), "PNG", icc_profile=p3))
    np.testing.assert_allclose(photo.linear[0, 0], [1.2249, -0.0421, -0.0196], atol=1e-3)
    assert photo.profile == p3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_cut_off_file_is_refused_quietly(pixels, kind, tmp_path, capfd):
    data, path = encoded(Image.fromarray(pixels), kind), tmp_path / f"cut.{kind.lower()}"
    path.write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(UnshadeError, match=r"^\S*cut\.\w+: (cut off|cannot be decoded)[^\n]*$"):
        read_photo(path)
    assert capfd.readouterr().err == ""


def test_a_huge_image_is_refused_from_its_header():
    data = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", 30_000, 30_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(UnshadeError, match=r"30000 x 30000 .* 200 megapixels"):
        read_photo(data)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((3, 20, 20), np.uint8), "shape"),
        (np.zeros((0, 4, 3), np.uint8), "limit"),
        (np.zeros((4, 4, 3), np.int64), "int64"),
        (np.full((4, 4, 3), 255.0), "linear=True"),
    ],
)
def test_an_ambiguous_array_is_refused_with_the_cause(array, cause):
    with pytest.raises(UnshadeError, match=cause):
        read_photo(array)


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        (
            "icc/Google-Pixel2XL-16bit_acescg_g1_v4_krita.png",
            "icc/Google-Pixel2XL-16bit_srgb8_v4_krita.png",
        ),
        ("derived/prophoto16_orient6.tif", "derived/source_srgb8.png"),
        ("exr/XYZ.exr", "exr/Rec709.exr"),
    ],
)
def test_real_files_in_other_spaces_match_their_plain_twins(shared, odd, plain):
    odd, plain = (read_photo(shared / "data/formats" / name).linear for name in (odd, plain))
    assert np.abs(odd - plain[: len(odd), : odd.shape[1]]).mean() < 0.003


def test_a_jpeg_with_a_harmless_quirk_reads_as_a_clean_one_unless_cut_off(pixels):
    clean = encoded(Image.fromarray(pixels), "JPEG")
    padded = clean.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
    np.testing.assert_allclose(read_photo(padded).linear, read_photo(clean).linear, atol=0.02)
    with pytest.raises(UnshadeError, match="cut off"):
        read_photo(padded[:-400])


def test_a_gif_reads_as_pillow_shows_it(pixels):
    data = encoded(Image.fromarray(pixels), "GIF")
    shown = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
    np.testing.assert_array_equal(read_photo(data).linear, decode_srgb(shown))


def test_a_grey_profile_applies_to_grey_and_not_to_colour(pixels):
    profile, colour = imagecodecs.cms_profile("gray", gamma=1.0), Image.fromarray(pixels)
    stale = read_photo(encoded(colour, "TIFF", icc_profile=profile))
    np.testing.assert_array_equal(stale.linear, decode_srgb(pixels))
    grey = read_photo(encoded(Image.new("L", (2, 2), 102), "TIFF", icc_profile=profile))
    np.testing.assert_allclose(grey.linear, 0.4, atol=2e-3)


def test_render_passes_are_not_taken_for_the_picture(tmp_path):
    names = ["View.AO.R", "View.AO.G", "View.AO.B"]
    write_image(tmp_path / "a.exr", np.ones((2, 2, 3), np.float32), channels=names)
    with pytest.raises(UnshadeError, match="no plain R, G, B"):
        read_photo(tmp_path / "a.exr")


def test_a_plate_with_an_empty_alpha_is_opaque(tmp_path):
    write_image(tmp_path / "a.exr", np.full((2, 2, 4), [2, 1, 0.25, 0], np.float32))
    assert read_photo(tmp_path / "a.exr").alpha is None


def test_linear_input_is_scene_light_in_any_type():
    for source in (np.full((2, 2), 100, np.uint16), np.full((2, 2), 0.002)):
        assert read_photo(source, LINEAR).origin.scene_referred
    assert read_photo(Image.new("F", (2, 2), 20)).linear.max() == 20


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_tables_for_integers_agree_with_littlecms_on_floats(rng, dtype):
    adobe = imagecodecs.cms_profile("adobergb")
    stored = rng.integers(0, np.iinfo(dtype).max + 1, (9, 7, 3), dtype)
    np.testing.assert_allclose(
        apply_profile(stored, adobe), apply_profile(to_unit(stored), adobe), atol=2e-4
    )
