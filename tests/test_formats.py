"""Each kind of file that users bring gives the picture that a colour-managed viewer shows."""

import csv
import io
import re
import struct
import subprocess
import sys

import cv2
import imagecodecs
import numpy as np
import OpenImageIO as oiio
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps, PngImagePlugin
from psd_tools import PSDImage

import unshade
from unshade.core.colour import decode_srgb, linear_to_srgb, quantise, srgb_to_linear, to_unit
from unshade.io.decoders.boxes import jxl_size
from unshade.io.photo import read_photo
from unshade.io.photo_files import write_photo
from unshade.io.pixels import decode_file
from unshade.io.profiles import ADOBE_GAMMA, ADOBE_RGB, make_profile
from unshade.io.spaces import P3, PROPHOTO, space_named
from unshade.io.writer import write_image

P3_RED = [1.2249, -0.0421, -0.0196]  # in linear Rec.709, from the published matrices
ADOBE_GREEN = [-0.3984, 1, -0.0429]
ACESCG_RED = [1.7051, -0.1303, -0.024]


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def test_every_sample_in_the_manifest_opens_at_its_size_and_depth(shared):
    folder = shared / "data/formats"
    with (folder / "manifest.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.reader(file, delimiter="\t") if re.search(r"\dx\d", row[2])]
    assert len(rows) > 50
    for name, _, expected, *_ in (row for row in rows if not row[0].startswith("video")):
        photo = read_photo(folder / name)
        width, height = map(int, re.search(r"(\d+)x(\d+)", expected).groups())
        assert photo.linear.shape == (height, width, 3), name
        if "more than 256" in expected:
            assert len(np.unique(photo.linear[..., 1])) > 256, name
        if "alpha kept" in expected:
            assert photo.alpha.min() < 1, name
        if "values above 1" in expected:
            assert photo.linear.max() > 1.5 and photo.origin.scene_referred, name


def test_luminance_chroma_exr_and_raw_come_in_colour(shared):
    full, subsampled, raw = (
        read_photo(shared / "data/formats" / name).linear
        for name in ("exr/Rec709.exr", "exr/Rec709_YC.exr", "raw/colorchart.dng")
    )
    assert np.abs(full - subsampled).mean() < 0.01
    assert raw.std(axis=2).mean() > 0.1 * raw.mean()
    nameless = read_photo((shared / "data/formats/raw/colorchart.dng").read_bytes())
    np.testing.assert_array_equal(nameless.linear, raw)


@given(
    st.sampled_from([".png", ".tif", ".jxl"]),
    st.tuples(st.integers(1, 40), st.integers(1, 40), st.integers(1, 4)),
    st.sampled_from([np.uint8, np.uint16]),
)
def test_any_size_depth_and_channel_layout_is_kept(tmp_path_factory, suffix, shape, dtype):
    stored = np.random.default_rng(shape).integers(1, np.iinfo(dtype).max, shape, dtype)
    path = tmp_path_factory.mktemp("x") / f"Ünï 写真{suffix.upper()}"
    if suffix == ".jxl":
        path.write_bytes(imagecodecs.jpegxl_encode(stored, lossless=True, effort=1, planar=False))
    else:
        write_image(path, stored, channels={2: "YA", 4: "RGBA"}.get(shape[2]))
    photo, colours = read_photo(path), 1 if shape[2] < 3 else 3
    np.testing.assert_array_equal(decode_file(path).colour, stored[..., :colours], strict=True)
    assert photo.linear.shape == (*shape[:2], 3)
    if shape[2] % 2:
        assert photo.alpha is None
    else:
        np.testing.assert_array_equal(photo.alpha, to_unit(stored[..., -1]))


@pytest.mark.parametrize("kind", ["AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_phone_formats_come_upright(pixels, kind, orientation):
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    image.getexif()[ExifTags.Base.Orientation] = orientation
    exif = image.getexif().tobytes()
    if kind == "AVIF":
        image.save(buffer, kind, exif=exif, quality=95, speed=10)
    else:
        pillow_heif.encode("RGB", image.size, image.tobytes(), buffer, exif=exif, quality=90)
    expected = np.asarray(ImageOps.exif_transpose(image)) / 255
    assert np.abs(linear_to_srgb(read_photo(buffer.getvalue()).linear) - expected).mean() < 0.02


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize(
    ("primaries", "transfer", "colour", "expected"),
    [
        (1, 13, (1, 1, 1), [1, 1, 1]),
        (12, 13, (1, 0, 0), P3_RED),
        (9, 16, (0.7518,) * 3, [1000 / 203] * 3),  # PQ at 1,000 nits
        (9, 18, (0.75,) * 3, [1, 1, 1]),  # HLG's paper white
    ],
)
def test_avif_follows_its_colour_codes(bits, primaries, transfer, colour, expected):
    stored = np.full((16, 16, 3), np.round(np.multiply(colour, 2**bits - 1)), np.uint16)
    data = imagecodecs.avif_encode(
        stored, 100, bitspersample=bits, primaries=primaries, transfer=transfer, speed=10
    )
    np.testing.assert_allclose(read_photo(data).linear[8, 8], expected, rtol=0.01, atol=0.003)


def test_a_pngs_chromaticities_and_a_cameras_adobe_mark_count_as_profiles():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cHRM", struct.pack(">8I", *(round(v * 1e5) for v in (*P3[6:], *P3[:6]))))
    png = saved(Image.new("RGB", (2, 2), "red"), "PNG", pnginfo=chunks)
    np.testing.assert_allclose(read_photo(png).linear[0, 0], P3_RED, atol=2e-3)
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    jpeg = saved(Image.new("RGB", (8, 8), "lime"), "JPEG", exif=exif, quality=100)
    np.testing.assert_allclose(read_photo(jpeg).linear[0, 0], ADOBE_GREEN, atol=0.01)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_every_container_hands_over_its_profile(kind):
    data = saved(Image.new("RGB", (16, 16), "red"), kind, icc_profile=make_profile(P3, None))
    np.testing.assert_allclose(read_photo(data).linear[8, 8], P3_RED, atol=0.03)


@pytest.mark.parametrize(
    ("name", "colour", "expected"),
    [
        ("Display P3", "red", P3_RED),
        ("adobe-rgb", "lime", ADOBE_GREEN),
        ("acescg", "red", ACESCG_RED),
    ],
)
def test_a_named_colour_space_overrides_the_file(name, colour, expected):
    data = saved(Image.new("RGB", (2, 2), colour), "PNG", icc_profile=make_profile(PROPHOTO, 1.8))
    np.testing.assert_allclose(
        unshade.decompose(data, colorspace=name).image[0, 0], expected, atol=2e-3
    )


def test_a_colour_space_may_be_a_profile_and_a_wrong_one_is_named(tmp_path):
    (tmp_path / "p3.ICC").write_bytes(make_profile(P3, None))
    photo = read_photo(Image.new("RGB", (2, 2), "red"), space_named(tmp_path / "p3.ICC"))
    np.testing.assert_allclose(photo.linear[0, 0], P3_RED, atol=2e-3)
    with pytest.raises(unshade.UnshadeError, match="no colour space 'sgrb'"):
        space_named("sgrb")


@pytest.mark.parametrize(("transfer", "expected"), [("Printing density", 0.18), ("Linear", 0.159)])
def test_a_ten_bit_dpx_is_film_log_or_video(tmp_path, transfer, expected):
    stored = np.full((4, 4, 3), round(445 / 1023 * 65535), np.uint16)
    write_image(tmp_path / "a.dpx", stored, {"dpx:Transfer": transfer, "oiio:BitsPerSample": 10})
    np.testing.assert_allclose(read_photo(tmp_path / "a.dpx").linear, expected, atol=2e-3)


def test_the_beauty_pass_is_found_among_a_renderers_layers(tmp_path):
    names = [f"View.{layer}.{c}" for layer in ("AO", "Combined", "Mist") for c in "RGB"]
    write_image(
        tmp_path / "a.exr", np.tile(np.arange(9, dtype=np.float32), (2, 2, 1)), channels=names
    )
    assert read_photo(tmp_path / "a.exr").linear[0, 0].tolist() == [3, 4, 5]


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK", "LAB"])
def test_a_psd_and_a_tiff_read_as_pillow_shows_them(pixels, mode):
    image, buffer = Image.fromarray(pixels).convert(mode), io.BytesIO()
    PSDImage.frompil(image).save(buffer)
    for data in (buffer.getvalue(), saved(image, "TIFF")):
        shown = linear_to_srgb(read_photo(data).linear) * 255
        assert np.abs(shown - np.asarray(image.convert("RGB"))).mean() < 0.5


def test_an_mpo_gives_its_first_picture(pixels):
    first, second = Image.fromarray(pixels), Image.new("RGB", (8, 8))
    data = saved(first, "MPO", save_all=True, append_images=[second], quality=95)
    assert np.abs(read_photo(data).linear - decode_srgb(pixels)).mean() < 0.02


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".exr"])
def test_credits_travel_and_location_does_not(tmp_path, encoding, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Copyright] = "© Studio".encode(encoding)
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (48.0, 51.0, 29.0)}
    layers = unshade.decompose(saved(Image.new("RGB", (8, 8)), "JPEG", exif=exif))
    write_photo(
        tmp_path / f"a{suffix}", read_photo(saved(Image.new("RGB", (8, 8)), "JPEG", exif=exif))
    )
    assert layers.origin.tags["Copyright"] == "© Studio"
    tags = decode_file(tmp_path / f"a{suffix}").tags
    assert not [name for name in (*tags, *layers.origin.tags) if "GPS" in name]
    assert suffix == ".webp" or tags["Copyright"].endswith(" Studio")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    "profile",
    [
        None,
        make_profile(P3, None),
        make_profile(ADOBE_RGB, ADOBE_GAMMA),
        make_profile(PROPHOTO, 1.8),
    ],
    ids=["sRGB", "P3", "Adobe", "ProPhoto"],
)
def test_any_gamut_is_written_back_as_it_was_read(rng, tmp_path, dtype, profile):
    stored = quantise(rng.uniform(-0.1, 1.1, (40, 40, 3)), dtype)
    write_image(tmp_path / "in.tif", stored, {"ICCProfile": profile} if profile else {})
    write_photo(tmp_path / "out.png", read_photo(tmp_path / "in.tif"))
    again = decode_file(tmp_path / "out.png")
    assert again.colour.dtype == dtype
    assert np.abs(to_unit(again.colour) - to_unit(stored)).max() < 0.3 / 255
    assert profile is None or again.space.profile == profile


@given(st.integers(1, 700), st.integers(1, 40), st.booleans())
def test_a_jpeg_xl_header_gives_its_size(tmp_path_factory, height, width, boxed):
    path = tmp_path_factory.mktemp("x") / "a.jxl"
    pixels = np.zeros((height, width), np.uint8)
    path.write_bytes(imagecodecs.jpegxl_encode(pixels, effort=1, usecontainer=boxed))
    assert jxl_size(path) == (height, width)


def sample_file(kind, pixels, folder):
    path, image = folder / f"whole.{kind}", Image.fromarray(pixels)
    if kind == "heic":
        pillow_heif.from_pillow(image).save(path)
    elif kind == "psd":
        PSDImage.frompil(image).save(path)
    elif kind == "avif":
        image.save(path, speed=10)
    else:
        write_image(path, to_unit(pixels) if kind in ("exr", "hdr") else pixels)
    return path


KINDS = ["jpg", "png", "tif", "webp", "jxl", "avif", "heic", "psd", "exr", "hdr", "dpx"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_cut_anywhere_is_refused_in_one_line(pixels, kind, tmp_path, capfd):
    data, path = sample_file(kind, pixels, tmp_path).read_bytes(), tmp_path / f"cut.{kind}"
    for length in (3, 7, 20, 60, 250, len(data) // 2, len(data) * 9 // 10):
        path.write_bytes(data[:length])
        with pytest.raises(unshade.UnshadeError, match=rf"^\S*cut\.{kind}: [^\n]*$"):
            read_photo(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", KINDS)
def test_the_content_decides_the_format_and_the_header_the_limit(
    pixels, kind, tmp_path, monkeypatch
):
    path = sample_file(kind, pixels, tmp_path).rename(tmp_path / "misnamed.JPG")
    assert read_photo(path).linear.shape == pixels.shape
    monkeypatch.setattr("unshade.io.reader.MAX_PIXELS", 6000)
    with pytest.raises(unshade.UnshadeError, match="96 x 64 is outside the limit"):
        read_photo(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_pillows_lower_limit_neither_applies_nor_changes(pixels, name, mode, tmp_path, monkeypatch):
    Image.fromarray(pixels).convert(mode).save(tmp_path / name)
    for limit in (100, 5000):  # past which it refuses, and past which it warns
        monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
        assert read_photo(tmp_path / name).linear.shape == pixels.shape
        assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory in Linux's units")
def test_refusing_a_huge_image_takes_little_memory(tmp_path):
    spec = oiio.ImageSpec(60_000, 60_000, 3, oiio.FLOAT)
    output = oiio.ImageOutput.create("exr")
    output.open(str(tmp_path / "a.exr"), spec), output.close()
    small = saved(Image.new("RGB", (8, 8)), "JPEG") + bytes(10**7)
    (tmp_path / "a.jpg").write_bytes(small.replace(b"\x08\0\x08\0\x08", b"\x08\xea\x60\xea\x60", 1))
    (tmp_path / "a.jxl").write_bytes(
        b"\xff\x0a" + (0b110 | 59_999 << 3 | 1 << 33).to_bytes(60, "little")
    )
    script = "from unshade.cli.main import main; main(); print(open('/proc/self/status').read())"
    command = [sys.executable, "-c", script, "decompose", tmp_path, "-o", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stderr.count("60000 x 60000 is outside the limit") == 3
    assert int(re.search(r"VmHWM:\s*(\d+)", result.stdout)[1]) < 500_000


@pytest.mark.parametrize(("module", "extra"), [("pillow_heif", "heic"), ("rawpy", "raw")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, f"unshade.io.decoders.{extra}", raising=False)
    start = b"\0\0\0\x10ftypheic\0\0\0\0" if extra == "heic" else b"FUJIFILMCCD-RAW"
    with pytest.raises(unshade.UnshadeError, match=rf"pip install \"\.\[{extra}\]\""):
        read_photo(start)


def test_an_animated_avif_gives_its_first_frame(pixels):
    first = Image.fromarray(pixels)
    data = saved(
        first, "AVIF", save_all=True, append_images=[first.rotate(180)], speed=10, quality=95
    )
    assert np.abs(read_photo(data).linear - decode_srgb(pixels)).mean() < 0.02


def test_tiffs_from_other_writers_keep_their_alpha_and_polarity(pixels, rng):
    alpha = rng.integers(1, 256, pixels.shape[:2], np.uint8)
    image, deep = Image.fromarray(pixels), pixels[..., 0].astype(np.uint16) * 257
    palette, inks = image.convert("P").convert("PA"), image.convert("CMYK")
    palette.putalpha(Image.fromarray(alpha))
    five = np.dstack([inks, alpha])
    for data, colour, has_alpha in (
        (cv2.imencode(".tif", np.dstack([pixels[..., ::-1], alpha]))[1].tobytes(), pixels, True),
        (saved(palette, "TIFF"), np.asarray(palette.convert("RGB")), True),
        (imagecodecs.tiff_encode(five, photometric="separated", extrasample=2), pixels, True),
        (saved(inks, "TIFF", compression="jpeg", quality=98), pixels, False),
        (imagecodecs.tiff_encode(~deep, photometric="miniswhite"), pixels[..., :1], False),
        (saved(image, "TIFF", big_tiff=True), pixels, False),
    ):
        photo = read_photo(data)
        assert np.abs(linear_to_srgb(photo.linear) * 255 - colour).mean() < 1.5
        assert np.allclose(photo.alpha, alpha / 255) if has_alpha else photo.alpha is None


def test_a_pngs_orientation_may_follow_its_pixels(pixels):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    plain, late = saved(Image.fromarray(pixels), "PNG"), io.BytesIO()
    PngImagePlugin.putchunk(late, b"eXIf", exif.tobytes()[6:])
    assert read_photo(plain[:-12] + late.getvalue() + plain[-12:]).linear.shape == (96, 64, 3)


def test_a_linear_profile_does_not_posterise_eight_bits(tmp_path):
    ramp = np.tile(srgb_to_linear(np.arange(60) / 255)[None, :, None], (8, 1, 3))
    write_image(tmp_path / "in.tif", quantise(ramp, np.uint16), {"ICCProfile": make_profile(P3)})
    write_photo(tmp_path / "out.jpg", read_photo(tmp_path / "in.tif"))
    shown = linear_to_srgb(read_photo(tmp_path / "out.jpg").linear) * 255
    np.testing.assert_allclose(shown[0, :, 1], np.arange(60), atol=1.1)


def test_a_plate_keeps_its_colour_under_a_matte(rng, tmp_path):
    plate = rng.random((8, 8, 4), np.float32)
    plate[:4, :, 3] = 0
    write_image(tmp_path / "in.exr", plate)
    layers = unshade.decompose(tmp_path / "in.exr")
    layers.save(tmp_path / "layers.exr")
    unshade.render(layers, unshade.Recipe()).save(tmp_path / "edited.exr")
    for name in ("layers.exr", "edited.exr"):
        np.testing.assert_allclose(decode_file(tmp_path / name).colour, plate[..., :3], atol=1e-6)
