"""Tracking under real parallax, in a room that is ray-cast here."""

import cv2
import numpy as np
import pytest

from unshade.core.geometry import normalise
from unshade.edit.perspective import Camera
from unshade.io.photo import Photo
from unshade.sequence import paths
from unshade.sequence.aligning import view_of
from unshade.sequence.warps import mapped

SIZE, FOCAL, FRAMES = np.array([256, 192]), 220, 25
# The axis that each wall is square to, and where: x right, y down, z away.
FLOOR, WALLS = (1, 1.0), ((2, 4.0), (0, -1.6), (0, 2.0))
RUG = np.array([[-0.3, 1, 2.7], [0.4, 1, 2.7], [0.4, 1, 3.2], [-0.3, 1, 3.2]])
PAPER = cv2.GaussianBlur(np.random.default_rng(0).random((512, 512), np.float32), (0, 0), 2.5)


def position(frame):
    return np.array([0.5, -0.1, 0.15]) * frame / FRAMES


def fractions(points, frame):
    seen = points - position(frame)
    return 0.5 + FOCAL * seen[:, :2] / seen[:, 2:] / SIZE


def cast(frame):
    """The view of papered walls over a plain floor, and where the floor is."""
    rays = np.dstack(
        [*np.meshgrid(*(np.arange(n) + 0.5 - n / 2 for n in SIZE)), np.full(SIZE[::-1], FOCAL)]
    )
    reach = np.array(
        [(at - position(frame)[axis]) / rays[..., axis] for axis, at in (FLOOR, *WALLS)]
    )
    reach[reach < 0] = np.inf
    x, y, z = np.moveaxis(position(frame) + rays * reach.min(axis=0)[..., None], 2, 0)
    paper = cv2.remap(PAPER, np.float32(55 * (x + z)), np.float32(55 * y + 256), cv2.INTER_LINEAR)
    floor = reach.argmin(axis=0) == 0
    grey = np.where(floor, 0.1, np.exp(10 * paper - 6)).astype(np.float32)
    return view_of(Photo(np.dstack([grey] * 3))), floor


def drift(normal, frames=range(1, FRAMES + 1), then=()):
    (first, floor), later = cast(0), [*(cast(frame)[0] for frame in frames), *then]
    surface = paths.Surface(cv2.dilate(np.float32(floor), np.ones((7, 7))), floor, normal)
    steps = [step for (step,) in paths.paths(first, later, [surface], FOCAL / SIZE[0])]
    assert len(steps) == len(later)
    errors = [
        mapped(s.motion, fractions(RUG, 0)) - fractions(RUG, n)
        for n, s in zip(frames, steps, strict=False)
    ]
    return np.linalg.norm(errors * SIZE, axis=2).max()


@pytest.mark.parametrize("leg", [120, 13])
def test_a_plain_floor_is_placed_by_the_cameras_move(leg, monkeypatch):
    monkeypatch.setattr(paths, "LEG", leg)
    assert drift(np.array([0.02, 1, 0])) < 2.5 < 10 < drift(None)


def test_a_cut_or_a_way_back_does_not_spoil_the_frames_before():
    up = np.array([0, 1, 0])
    assert drift(up, then=[np.zeros(SIZE[::-1], np.float32)] * 2) < 2.5
    assert drift(up, frames=[*range(1, FRAMES), *range(FRAMES, -1, -1)]) < 2.5


def test_a_sign_that_moves_by_itself_keeps_its_own_track():
    views, sign = [cast(frame)[0] for frame in range(FRAMES + 1)], np.zeros(SIZE[::-1], np.float32)
    for frame, view in enumerate(views):
        view[30 + frame : 80 + frame, 100:160] = 6 * PAPER[:50, :60] - 3
    sign[30:80, 100:160] = 1
    surface = paths.Surface(sign, sign, np.array([0, 0, 1]))
    *_, (last,) = paths.paths(views[0], views[1:], [surface], FOCAL / SIZE[0])
    middle = np.array([[130, 55]])
    np.testing.assert_allclose(
        mapped(last.motion, middle / SIZE) * SIZE, [[130, 55 + FRAMES]], atol=0.5
    )


def test_a_marked_thing_in_the_extent_does_not_carry_off_a_plain_floors_edit():
    views, floor = [cast(frame)[0] for frame in range(FRAMES + 1)], cast(0)[1]
    for frame, view in enumerate(views):
        view[172:190, 10 + frame : 220 + frame] = 6 * PAPER[:18, :210] - 3
    weights = 0.5 * cv2.dilate(np.float32(floor), np.ones((7, 7)))
    cv2.fillConvexPoly(weights, np.int32(fractions(RUG, 0) * SIZE), 1)
    surface = paths.Surface(weights, floor, np.array([0, 1, 0]), squared=True)
    *_, (last,) = paths.paths(views[0], views[1:], [surface], FOCAL / SIZE[0])
    error = mapped(last.motion, fractions(RUG, 0)) - fractions(RUG, FRAMES)
    assert np.abs(error * SIZE).max() < 2.5


@pytest.mark.parametrize(("lean", "squared"), [(0.05, True), (0.15, False)])
def test_a_plane_takes_a_rooms_axis_only_if_it_is_near_one(lean, squared):
    leaning = paths.Surface(np.ones((2, 2)), np.ones((2, 2)), normalise(np.array([-1, lean, 0])))
    placed = leaning.in_room(Camera(1, (1, 0.75), np.eye(3)))
    assert placed.squared == squared
    np.testing.assert_array_equal(placed.normal, [-1, 0, 0] if squared else leaning.normal)
