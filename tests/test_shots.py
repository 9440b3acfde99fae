"""What holds over a clip's frames, with the packaged model."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import unshade
from unshade import edit
from unshade.core.colour import linear_to_srgb, quantise
from unshade.io.photo import read_photo
from unshade.sequence.stacks import stacks

QUAD = np.array([(0.35, 0.3), (0.6, 0.3), (0.6, 0.6), (0.35, 0.6)])
GREY = np.full((8, 8, 3), 0.6)


@pytest.fixture(scope="module")
def room(example):
    return cv2.resize(read_photo(example).linear, (256, 192), interpolation=cv2.INTER_AREA)


def write(folder, frames):
    for number, frame in enumerate(frames):
        Image.fromarray(quantise(linear_to_srgb(frame), np.uint8)).save(folder / f"{number}.png")
    return folder


def edited(folder, *steps):
    clip = unshade.Clip(folder)
    files = clip.edit(unshade.Recipe(steps=steps), folder / "out" / "###.png")
    return clip.camera, [read_photo(path).linear for path in files]


def motion(frame):
    """A pan that also turns, zooms and tilts, in pixels."""
    turn = np.vstack(
        [cv2.getRotationMatrix2D((128, 96), 0.3 * frame, 1 + 0.008 * frame), [0, 0, 1]]
    )
    return np.array([[1, 0, -2.3 * frame], [0, 1, 0.7 * frame], [3e-5 * frame, 0, 1]]) @ turn


def panned(picture, frame):
    return cv2.warpPerspective(picture, motion(frame), (256, 192), borderMode=cv2.BORDER_REPLICATE)


def test_a_poster_takes_each_frames_light_colour_and_shadow(room, tmp_path):
    lights = np.ones((4, *room.shape)) * 0.7
    lights[1] *= [1.2, 0.9, 0.55]
    lights[2, :, 120:] *= 0.45
    lights[3] *= [0.6, 0.8, 1.1]
    camera, frames = edited(write(tmp_path, room * lights), edit.Insert(image=GREY, corners=QUAD))
    assert camera == "fixed"
    for columns in (slice(95, 115), slice(128, 148)):
        poster, light = (
            np.median(np.array(x)[:, 65:110, columns], (1, 2)) for x in (frames, lights)
        )
        np.testing.assert_allclose(poster / poster[0], light / light[0], rtol=0.08)


def test_a_passer_stays_out_of_the_albedo_and_in_front_of_a_poster(room, tmp_path):
    frames = np.array([0.97**n * room for n in range(6)])
    frames[0, 50:150, 100:135] = [0.02, 0.05, 0.5]
    (tmp_path / "clean").mkdir()
    _, with_passer, *_ = unshade.Clip(write(tmp_path, frames)).decompose()
    clean = next(unshade.Clip(write(tmp_path / "clean", frames[1:])).decompose())
    assert np.abs(with_passer.albedo - clean.albedo)[50:150, 100:135].mean() < 0.015
    _, (first, second, *_) = edited(tmp_path, edit.Insert(image=GREY, corners=QUAD))
    np.testing.assert_allclose(first[60:110, 105:130], frames[0, 60:110, 105:130], atol=0.01)
    assert np.abs(second - frames[1])[60:110, 105:130].mean() > 0.03


def test_a_poster_and_a_mask_stay_on_their_surface(room, tmp_path):
    mask = np.zeros((192, 256), np.float32)
    mask[130:170, 100:200] = 1
    camera, frames = edited(
        write(tmp_path, [panned(room, n) for n in range(10)]),
        edit.Insert(image=np.full((2, 2, 3), [0.0, 1, 0]), corners=QUAD),
        edit.Retexture(mask=mask, texture=np.full((2, 2, 3), [0.0, 0, 1])),
    )
    assert camera == "moving"
    quad = np.zeros_like(mask)
    quad[58:115, 90:154] = 1
    for channel, region in ((1, quad), (2, mask)):
        painted = np.argwhere(frames[-1][..., channel] > 0.8 * frames[-1].sum(axis=2))
        expected = np.argwhere(panned(region, 9) > 0.5)
        assert np.abs(painted.mean(axis=0) - expected.mean(axis=0)).max() < 1
        assert len(painted) == pytest.approx(len(expected), rel=0.08)


def test_a_moving_cameras_albedo_is_steadier_and_still_rebuilds_the_photo(room, tmp_path):
    write(tmp_path, [panned(room, n) for n in range(10)])
    flicker, residual = {}, {}
    for camera in ("moving", "separate"):
        *_, before, last = unshade.Clip(tmp_path, camera=camera).decompose()
        carried = cv2.warpPerspective(
            before.albedo, motion(9) @ np.linalg.inv(motion(8)), (256, 192)
        )
        flicker[camera] = np.abs(cv2.blur(last.albedo - carried, (7, 7)))[20:-20, 20:-40].mean()
        residual[camera] = np.abs(last.residual).mean()
    assert flicker["moving"] < flicker["separate"] / 2
    assert residual["moving"] < residual["separate"] + 0.03 * room.mean()


def test_a_clip_of_one_picture_is_edited_as_the_still_is(room, tmp_path):
    lamp = edit.PointLight(position=(0.3, 0.4), kelvin=3000)
    steps = edit.Insert(image=GREY, corners=QUAD), edit.Relight(lights=[lamp], original=0.5)
    _, frames = edited(write(tmp_path, [room, room]), *steps)
    still = unshade.render(unshade.decompose(tmp_path / "0.png"), unshade.Recipe(steps=steps))
    assert np.abs(frames[1] - still.linear.clip(0, 1)).mean() < 0.004


@given(st.integers(1, 400), st.integers(0, 5), st.sets(st.integers(0, 400)))
def test_every_readable_frame_is_in_one_stack(count, start, unreadable):
    span = range(start, start + count)
    readable = [index for index in span if index not in unreadable]
    found = list(stacks(((index, np.array([index])) for index in readable), span))
    assert [index for stack in found for index in stack.frames] == readable
    assert len(found) <= 24
    assert all(stack.frames[0] <= stack.picture[0] <= stack.frames[-1] for stack in found)


def test_the_model_sees_only_the_frames_in_which_something_passes(room, tmp_path, monkeypatch):
    lights = np.geomspace([1, 0.9, 0.8], [0.05, 0.1, 0.2], 27)[:, None, None]
    frames = 0.8 * room * lights * np.random.default_rng(0).normal(1, 0.03, (27, *room.shape))
    frames[4, 50:150, 100:135] = [0.02, 0.05, 0.5]
    model, seen = unshade.load_model(), []
    monkeypatch.setattr(model, "predict", lambda x, real=model.predict: seen.append(1) or real(x))
    _, pictures = edited(write(tmp_path, frames), edit.Insert(image=GREY, corners=QUAD))
    assert len(seen) == 27 // 3 + 1
    np.testing.assert_allclose(pictures[4][60:110, 105:130], frames[4, 60:110, 105:130], atol=0.01)
    poster = np.median(np.array(pictures)[:, 65:110, 138:150], (1, 2))
    followed = poster / poster[0] / (lights / lights[0])[:, 0, 0]
    np.testing.assert_allclose(np.delete(followed, 4, axis=0), 1, rtol=0.15)


def test_a_long_clips_albedo_comes_from_all_its_frames(room, tmp_path):
    """Something stands in the way in every third frame, and all of them are noisy."""
    small = cv2.resize(room, (128, 96), interpolation=cv2.INTER_AREA)
    frames = small * np.random.default_rng(0).normal(1, 0.1, (27, *small.shape))
    frames[1::3, 20:70, 40:70] = [0.02, 0.05, 0.5]
    clip = unshade.Clip(write(tmp_path, frames), camera="fixed")
    clean = unshade.decompose(linear_to_srgb(small)).albedo
    error = np.abs(next(clip.decompose()).albedo - clean)
    alone = np.abs(unshade.decompose(tmp_path / "0.png").albedo - clean)
    assert error.mean() < 0.7 * alone.mean()
    # There, a median has only two clean frames, so it is no less noisy than one of them.
    assert error[20:70, 40:70].mean() < 1.2 * alone[20:70, 40:70].mean()
