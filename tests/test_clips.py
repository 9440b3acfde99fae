"""Clips as files: names, gaps, reruns and guards."""

import signal
from pathlib import Path

import numpy as np
import pytest
from conftest import files_in
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import unshade
from unshade.cli.main import main
from unshade.edit import Insert
from unshade.io.photo import read_photo
from unshade.io.writer import write_image
from unshade.sequence import editing, names
from unshade.sequence.inputs import find_inputs
from unshade.sequence.matching import is_one_shot


@pytest.fixture
def frames(pixels, tmp_path, monkeypatch):
    """Writes a time-lapse that dims frame by frame."""
    monkeypatch.chdir(tmp_path)

    def write(*files):
        for index, name in enumerate(files):
            Path(name).parent.mkdir(exist_ok=True)
            Image.fromarray((pixels * 0.95**index).astype(np.uint8)).save(name)

    return write


def brighten(source, output, *options):
    return main(["relight", source, "-o", output, "--exposure", "0.5", *options])


@pytest.mark.parametrize("token", ["%04d", "####", "$F4"])
def test_a_pattern_keeps_names_and_reports_gaps(frames, token, capsys):
    frames("in/sh[1]_v2.0998.png", "in/sh[1]_v2.0999.png", "in/sh[1]_v2.1002.png", "in/b.0001.png")
    assert brighten(f"in/sh[1]_v2.{token}.png", "out") == 0
    assert files_in(Path("out")) == [f"sh[1]_v2.{n}.png" for n in ("0998", "0999", "1002")]
    assert "missing: 1000-1001" in capsys.readouterr().err


@given(st.sets(st.integers(0, 30), min_size=1, max_size=5))
def test_gaps_are_the_missing_numbers(numbers):
    runs = [run.split("-") for run in names.gaps(sorted(numbers)).split(", ") if run]
    missing = {n for run in runs for n in range(int(run[0]), int(run[-1]) + 1)}
    assert missing == set(range(min(numbers), max(numbers))) - numbers


def test_frames_go_in_the_order_of_their_numbers_and_keep_them(frames):
    frames("in/f9.png", "in/f10.png", "in/f11.png")
    assert unshade.Clip("in").names == ["f9.png", "f10.png", "f11.png"]
    assert brighten("in", "out/lit.%03d.jpg") == 0
    assert files_in(Path("out")) == ["lit.009.jpg", "lit.010.jpg", "lit.011.jpg"]


def test_a_file_whose_name_looks_like_a_pattern_is_a_photo(frames):
    frames("room #2.png")
    assert brighten("room #2.png", "lit.png") == 0
    assert Path("lit.png").is_file()


@pytest.mark.parametrize("camera", ["fixed", "moving", "separate"])
def test_an_empty_recipe_returns_every_frame(frames, camera):
    frames("in/1.png", "in/2.png", "in/3.png")
    for path in unshade.Clip("in", camera=camera).edit(unshade.Recipe(), "out"):
        assert np.array_equal(read_photo(path).linear, read_photo(f"in/{path.name}").linear)


@pytest.mark.parametrize("camera", ["fixed", "moving"])
def test_an_interrupted_edit_goes_on_to_the_same_frames(frames, camera, monkeypatch, capsys):
    frames(*(f"in/{n}.png" for n in range(5)))
    command = ["insert", "in", "--image", "in/0.png", "--corners", "9,9,50,9,50,40,9,40"]
    command += ["--camera", camera, "-o"]
    assert main([*command, "whole"]) == 0

    def stop_at_third(path):
        if path.name == "2.png":  # written, but not yet recorded
            raise KeyboardInterrupt
        return receipt_of(path)

    receipt_of = editing.receipt_of
    with monkeypatch.context() as patch:
        patch.setattr(editing, "receipt_of", stop_at_third)
        assert main([*command, "out"]) == 130
    assert main([*command, "out"]) == 0
    assert "skipped 2 of 5" in capsys.readouterr().err
    for name in files_in(Path("whole")):
        assert Path("out", name).read_bytes() == Path("whole", name).read_bytes()
    assert main([*command, "out", "--opacity", "0.5"]) == 0
    assert "skipped" not in capsys.readouterr().err


def test_ctrl_c_stops_the_tracking_at_once(frames, monkeypatch):
    frames(*(f"in/{n}.png" for n in range(6)))
    followed = []

    def interrupted(tracker, view, places):
        followed.append(view)
        signal.raise_signal(signal.SIGINT)
        return True

    monkeypatch.setattr("unshade.sequence.tracking.Tracker.follow", interrupted)
    command = ["insert", "in", "--image", "in/0.png", "--corners", "9,9,50,9,50,40,9,40"]
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        assert main([*command, "--camera", "moving", "-o", "out"]) == 130
    finally:
        signal.signal(signal.SIGINT, usual)
    assert len(followed) == 1
    assert files_in(Path("out")) == ["0.png"]


def test_a_bad_frame_and_one_of_another_size_are_named_and_the_rest_go_on(frames, capsys):
    frames(*(f"in/{n}.png" for n in range(4)))
    Path("in/0.png").write_bytes(Path("in/0.png").read_bytes()[:200])
    Image.open("in/2.png").resize((48, 32)).save("in/2.png")
    assert brighten("in", "out") == 1
    said = capsys.readouterr().err
    assert "0.png: cut off" in said
    assert "size changes to 48 x 32 at 2.png" in said
    assert files_in(Path("out")) == ["1.png", "2.png", "3.png"]
    assert brighten("in", "out.mp4") == 1
    assert not Path("out.mp4").exists()


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("in", "one of the inputs"),
        ("in/new.#.png", "among the frames"),
        ("in/#.png", "one of the inputs"),
        ("a.png", "goes to a folder"),
    ],
)
def test_frames_are_never_replaced(frames, output, cause, capsys):
    frames("in/1.png", "in/2.png")
    before = Path("in/1.png").read_bytes()
    assert brighten("in", output, "--overwrite") == 1
    assert cause in capsys.readouterr().err
    assert Path("in/1.png").read_bytes() == before


def test_a_users_file_in_the_way_is_kept(frames):
    frames("in/1.png", "in/2.png", "out/2.png")
    before = Path("out/2.png").read_bytes()
    assert brighten("in", "out") == 1
    assert Path("out/2.png").read_bytes() == before
    assert brighten("in", "out", "--overwrite") == 0


def test_a_numbered_folder_is_a_clip_only_if_it_shows_one_shot(frames, example, capsys):
    frames(*(f"lapse/f{n}.png" for n in range(8)))
    frames(*(f"tripod/IMG_000{n}.png" for n in range(8)))
    Path("album").mkdir()
    for n in range(8):  # another thing each time, on one backdrop
        shot = Image.open(example).resize((192, 144))
        shot.paste(shot.rotate(45 * n + 20).resize((70, 54)), (61, 45))
        shot.save(f"album/IMG_{n}.png")
    assert main(["decompose", "lapse", "album", "tripod", "-o", "out", "--format", "npz"]) == 0
    assert capsys.readouterr().err.count("taken as one shot from a fixed camera") == 1
    first, last = (unshade.load(f"out/lapse/f{n}.npz") for n in (0, 7))
    assert np.median(np.abs(first.albedo - last.albedo)) == 0
    alone = unshade.decompose("album/IMG_3.png")
    assert np.array_equal(unshade.load("out/album/IMG_3.npz").albedo, alone.albedo)

    assert (
        main(["decompose", "lapse", "-o", "each", "--format", "npz", "--camera", "separate"]) == 0
    )
    alone = unshade.decompose("lapse/f3.png")
    assert np.array_equal(unshade.load("each/f3.npz").albedo, alone.albedo)


def test_a_plain_wall_with_passing_sun_is_still_one_shot(example):
    _, (clip,), _ = find_inputs([example.with_name("lapse")], Path("out"), "auto", None)
    assert len(clip.frames) == 8


@pytest.mark.parametrize("rows", [128, 140], ids=["with a line at its border", "plain"])
def test_a_noisy_sky_does_not_part_a_shot(example, rng, rows):
    still = np.array(Image.open(example)) / 255
    still[:rows] = 0.6
    shots = [read_photo((still + rng.normal(0, 0.015, still.shape)).clip(0, 1)) for _ in "ab"]
    assert is_one_shot([shots])


@pytest.mark.parametrize("camera", ["auto", "fixed", "moving"])
@pytest.mark.parametrize("size", [(1, 1), (40, 30)])
def test_black_and_tiny_frames_work(tmp_path, camera, size):
    for n in range(2):
        Image.new("RGB", size).save(tmp_path / f"{n}.png")
    corners = [(0.2, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8)]
    poster = Insert(image=np.ones((2, 2, 3)), corners=corners)
    clip = unshade.Clip(tmp_path, camera=camera)
    assert all(np.isfinite(layers.shading).all() for layers in clip.decompose())
    assert len(clip.edit(unshade.Recipe(steps=[poster]), tmp_path / "out")) == 2


@pytest.mark.parametrize("camera", ["fixed", "separate"])
def test_an_hdr_fade_in_stays_one(pixels, tmp_path, camera):
    for number, gain in enumerate((0.01, 0.5, 1)):
        write_image(tmp_path / f"{number}.exr", np.float32(gain) * read_photo(pixels).linear)
    files = unshade.Clip(tmp_path, camera=camera).edit(unshade.Recipe(), tmp_path / "out/#.png")
    levels = np.array([read_photo(path).linear.mean() for path in files])
    np.testing.assert_allclose(levels / read_photo(pixels).linear.mean(), [0.01, 0.5, 1], rtol=0.02)
