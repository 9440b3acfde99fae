from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import unshade
from unshade.cli.main import main
from unshade.core.colour import linear_to_srgb
from unshade.sequence.clips import open_clip

NOTHING = unshade.Recipe()
STAMPS = [0, 40, 80, 200, 240, 400]  # milliseconds, at a changing rate


@pytest.fixture
def video(pixels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soft = np.asarray(Image.fromarray(pixels).resize((24, 16)).resize((96, 64), Image.BICUBIC))

    def write(
        name,
        codec="libx264",
        layout="yuv420p",
        sound="aac",
        rotation=0,
        tags=(1, 1, 1),
        gain=1,
        start=0,
        mirrored=False,
    ):
        with av.open(name, "w") as file:
            stream = file.add_stream(codec, 25, time_base=Fraction(1, 1000))
            context = stream.codec_context
            context.width, context.height, context.pix_fmt = 96, 64, layout
            context.colorspace, context.color_primaries, context.color_trc = tags
            context.options = {} if codec == "prores_ks" else {"qp": "2"}
            stream.set_display_rotation(rotation, hflip=mirrored)
            track = sound and file.add_stream(sound, 48_000, layout="mono")
            for stamp in STAMPS:
                frame = av.VideoFrame.from_ndarray((gain * soft).astype(np.uint8), "rgb24")
                frame = frame.reformat(format=layout, dst_colorspace=tags[0], dst_color_range=1)
                frame.pts, frame.time_base = 1000 * start + stamp, Fraction(1, 1000)
                file.mux(stream.encode(frame))
            file.mux(stream.encode())
            if track:
                tone = (9000 * np.sin(np.arange(24_000) / 20)).astype(np.int16)
                samples = av.AudioFrame.from_ndarray(tone[None], "s16", "mono")
                samples.sample_rate, samples.pts = 48_000, 48_000 * start
                file.mux(track.encode(samples) + track.encode())
        return name

    write.pixels = soft
    return write


def pictures(name):
    clip = open_clip(Path(name))
    return np.array([linear_to_srgb(p.linear) for _, p in clip.read(range(len(clip.frames)))])


def frames(name):
    with av.open(name) as file:
        return list(file.decode(video=0))


def sound(name):
    with av.open(name) as file:
        return [bytes(packet) for packet in file.demux(audio=0)]


@pytest.mark.parametrize("rotation", [0, 90, -90, 180])
def test_an_empty_edit_keeps_picture_timing_rotation_and_sound(video, rotation):
    source = video("ä clip.mp4", rotation=rotation)
    assert np.abs(255 * pictures(source)[0] - np.rot90(video.pixels, rotation // 90)).mean() < 2
    assert unshade.Clip(source).edit(NOTHING, "out.mp4") == [Path("out.mp4")]
    assert [round(1000 * frame.time) for frame in frames("out.mp4")] == STAMPS
    assert frames("out.mp4")[0].rotation % 360 == rotation % 360
    assert np.abs(pictures("out.mp4") - pictures(source)).mean() < 0.01
    assert np.abs((pictures("out.mp4") - pictures(source)).mean(axis=(0, 1, 2))).max() < 0.002
    assert sound("out.mp4") == sound(source)


@pytest.mark.parametrize(
    ("source", "options", "output"),
    [
        ("sd.mkv", {"tags": (6, 6, 6)}, "out.mov"),
        ("phone.mov", {"codec": "libx265", "layout": "yuv420p10le", "tags": (9, 9, 18)}, "out.mp4"),
        ("pq.mp4", {"codec": "libx265", "layout": "yuv420p10le", "tags": (9, 9, 16)}, "out.mkv"),
        ("cut.mov", {"codec": "prores_ks", "layout": "yuv422p10le", "sound": "pcm_s16le"}, "o.mov"),
        ("web.mp4", {}, "out.webm"),
        ("night.mp4", {"layout": "yuv420p10le", "tags": (9, 9, 18), "gain": 0.15}, "out.mp4"),
        ("pcm.mkv", {"sound": "pcm_s16le"}, "out.mp4"),
        ("opus.mkv", {"sound": "libopus"}, "out.mov"),
        ("late.m2ts", {"start": 10}, "out.mkv"),
    ],
)
def test_colour_and_sound_survive_other_codings(video, source, options, output):
    unshade.Clip(video(source, **options)).edit(NOTHING, output)
    before, after = frames(source)[0], frames(output)[0]
    assert (after.color_trc, after.color_primaries) == (before.color_trc, before.color_primaries)
    assert after.format.components[0].bits == before.format.components[0].bits
    a, b = (frame.to_ndarray(format="rgb24").astype(float) for frame in (before, after))
    assert np.abs(a - b).mean() < 2.5
    with av.open(output) as file:
        assert file.duration < av.time_base
        assert 0.48 < sum(f.samples / f.sample_rate for f in file.decode(audio=0)) < 0.56


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_mirrored_video_is_read_and_written_as_it_plays(video, rotation):
    source = video("selfie.mp4", rotation=rotation, mirrored=True)
    as_played = np.rot90(video.pixels, rotation // 90)[:, ::-1]
    unshade.Clip(source).edit(NOTHING, "out.mp4")
    for name in (source, "out.mp4"):
        assert np.abs(255 * pictures(name)[0] - as_played).mean() < 3


@pytest.mark.parametrize(("order", "first_row"), [("tff", 0), ("bff", 1)])
@pytest.mark.parametrize("count", [1, 5])
def test_interlaced_frames_show_their_first_field_in_their_colours(
    tmp_path, order, first_row, count
):
    fields = np.full((2 * count, 64, 128, 3), (40, 160, 60), np.uint8)
    for moment, field in enumerate(fields):
        field[:, 8 * moment : 8 * moment + 32] = 235
    with av.open(tmp_path / "a.mp4", "w") as file:
        options = {"qp": "1", "flags": "+ildct", "x264-params": f"{order}=1"}
        stream = file.add_stream("libx264", 25, options, width=128, height=64, pix_fmt="yuv444p")
        stream.codec_context.colorspace, stream.codec_context.color_range = 1, 2
        stream.set_display_rotation(180)
        for moment in range(0, 2 * count, 2):
            woven = fields[moment + 1].copy()
            woven[first_row::2] = fields[moment, first_row::2]
            frame = av.VideoFrame.from_ndarray(woven, "rgb24")
            frame = frame.reformat(format="yuv444p", dst_colorspace=1, dst_color_range=2)
            graph = av.filter.Graph()
            source = graph.add("buffer", video_size="128x64", pix_fmt="yuv444p", time_base="1/25")
            graph.link_nodes(source, graph.add("setfield", order), graph.add("buffersink"))
            graph.vpush(frame)
            frame = graph.vpull()
            frame.pts = moment // 2
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    shown = 255 * pictures(tmp_path / "a.mp4")[:, ::-1, ::-1]
    assert len(shown) == count
    # A lone frame has no neighbour to tell motion from detail, so its other field stays.
    rows = slice(4, -4) if count > 1 else slice(first_row, None, 2)
    assert np.abs(shown - fields[::2])[:, rows].max() < 8


def test_hdr_video_keeps_its_light_as_frames_and_its_depth_as_video_again(video):
    source = video("hlg.mov", "libx265", "yuv420p10le", tags=(9, 9, 18))
    assert unshade.Clip(source).edit(NOTHING, "out")[0] == Path("out/hlg.0001.exr")
    assert pictures(source).max() > 1.5
    np.testing.assert_allclose(pictures("out"), pictures(source), atol=0.02)
    unshade.Clip("out").edit(NOTHING, "again.mp4")
    assert frames("again.mp4")[0].format.components[0].bits == 10


def test_a_video_becomes_numbered_layers_and_frames(video):
    assert main(["decompose", video("a.mp4", sound=None), "-o", "layers", "--format", "npz"]) == 0
    assert sorted(p.name for p in Path("layers").glob("*.npz")) == [
        f"a.000{n}.npz" for n in range(1, 7)
    ]
    assert main(["decompose", "a.mp4", video("a.mov"), "-o", "both", "--format", "npz"]) == 0
    assert len(list(Path("both").glob("*.npz"))) == 12
    assert unshade.Clip("a.mp4").edit(NOTHING, "out")[-1] == Path("out/a.0006.png")


@pytest.mark.parametrize(
    ("fps", "rate"), [(None, 24), (12.5, 12.5), (23.976, Fraction(24000, 1001))]
)
def test_frames_of_odd_size_become_a_video(pixels, tmp_path, fps, rate):
    for number in range(3):
        Image.fromarray(pixels[:45, :61]).save(tmp_path / f"{number}.png")
    unshade.Clip(tmp_path).edit(NOTHING, tmp_path / "out.mp4", fps=fps)
    made = frames(tmp_path / "out.mp4")
    assert (len(made), made[0].width, made[0].height) == (3, 61, 45)
    assert made[2].time == pytest.approx(2 / rate)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_off_video_is_refused(rng, tmp_path, monkeypatch, name, capsys):
    monkeypatch.chdir(tmp_path)
    with av.open(name, "w", options={"movflags": "faststart"} if "mp4" in name else {}) as file:
        stream = file.add_stream("libx264", 5, width=32, height=32)
        for noise in rng.integers(0, 256, (40, 32, 32, 3), np.uint8):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(noise, "rgb24")))
        file.mux(stream.encode())
    assert len(unshade.Clip(name).names) == 40
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) * 2 // 3])
    assert main(["relight", name, "-o", "out.mp4", "--exposure", "1"]) == 1
    assert name in capsys.readouterr().err
    assert not Path("out.mp4").exists()


def test_a_playlist_opens_no_other_file(video):
    Path("list.mp4").write_text(f"ffconcat version 1.0\nfile {video('other.mp4')}\n")
    with pytest.raises(unshade.UnshadeError, match=r"list\.mp4: not a whole video"):
        unshade.Clip("list.mp4")


def test_a_video_is_never_its_own_output(video):
    before = Path(video("a.mp4")).read_bytes()
    with pytest.raises(unshade.UnshadeError, match="is one of the inputs"):
        unshade.Clip("a.mp4").edit(NOTHING, "./a.mp4", overwrite=True)
    assert Path("a.mp4").read_bytes() == before


def test_a_phone_clip_is_read_upright(shared):
    clip = open_clip(shared / "data/formats/video/rotated.mp4")
    assert (len(clip.frames), next(clip.read([0]))[1].linear.shape) == (39, (1280, 720, 3))
