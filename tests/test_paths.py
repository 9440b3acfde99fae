"""Tracking under real parallax, in a room that is ray-cast here."""

import cv2
import numpy as np
import pytest

from unshade import Decomposition, Recipe
from unshade.core.geometry import normalise
from unshade.edit import Insert
from unshade.edit.perspective import Camera
from unshade.io.photo import Photo
from unshade.sequence import paths
from unshade.sequence.aligning import view_of
from unshade.sequence.camera_solve import solve_camera
from unshade.sequence.carrying import Carrier
from unshade.sequence.corners import Corners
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
    surface = paths.Surface(cv2.dilate(np.float32(floor), np.ones((7, 7))), floor, floor, normal)
    steps = [step for (step,) in paths.paths(first, later, [surface], FOCAL / SIZE[0])]
    assert len(steps) == len(later)
    errors = [
        mapped(s.motion, fractions(RUG, 0)) - fractions(RUG, n)
        for n, s in zip(frames, steps, strict=False)
    ]
    return np.linalg.norm(errors * SIZE, axis=2).max()


def last_miss(views, weights, floor, own):
    """How many pixels the rug is off in the last view, on a floor known to be level."""
    surface = paths.Surface(weights, floor, own, np.array([0, 1, 0]), squared=True)
    *_, (last,) = paths.paths(views[0], views[1:], [surface], FOCAL / SIZE[0])
    error = mapped(last.motion, fractions(RUG, 0)) - fractions(RUG, FRAMES)
    return np.abs(error * SIZE).max()


@pytest.mark.parametrize("leg", [120, 13])
def test_a_plain_floor_is_placed_by_the_cameras_move(leg, monkeypatch):
    monkeypatch.setattr(paths, "LEG", leg)
    assert drift(np.array([0.02, 1, 0])) < 2.5 < 10 < drift(None)


def test_a_grainy_floor_is_placed_if_its_own_track_fits_still_worse():
    rng, floor = np.random.default_rng(1), cast(0)[1]
    views = [
        view + bare * cv2.GaussianBlur(np.float32(rng.normal(0, 0.22, view.shape)), (0, 0), 1)
        for view, bare in map(cast, range(FRAMES + 1))
    ]
    assert last_miss(views, np.float32(floor), floor, floor) < 2.5


def test_one_strong_corner_does_not_hide_faint_texture():
    view = PAPER[:192, :256] - 0.5
    view[20:40, 20:40] = 1
    assert Corners(view).alive.sum() > 100


def test_a_cut_or_a_way_back_does_not_spoil_the_frames_before():
    up = np.array([0, 1, 0])
    assert drift(up, then=[np.zeros(SIZE[::-1], np.float32)] * 2) < 2.5
    assert drift(up, frames=[*range(1, FRAMES), *range(FRAMES, -1, -1)]) < 2.5


@pytest.mark.parametrize("wrong", [0.65, 1.5])
@pytest.mark.parametrize(("turn", "noise"), [(0.2, 0.1), (0.05, 0.1), (0.2, 0.3)])
def test_a_turning_camera_corrects_a_wrong_focal_length(rng, wrong, turn, noise):
    def lens(focal):
        return np.array([[focal, 0, 256], [0, focal, 192], [0, 0, 1]])

    points = rng.uniform([-0.5, -0.4, 1], [0.5, 0.4, 1], (200, 3)) * rng.uniform(2, 6, (200, 1))
    tracks = [
        cv2.projectPoints(
            points, t * turn * np.array([0.15, 1, 0]), t * -position(FRAMES), lens(400), None
        )[0]
        for t in np.linspace(0, 1, 12)
    ]
    tracks = np.squeeze(tracks) + rng.normal(0, noise, (12, 200, 2))
    tracks[1:, :20] += np.linspace(0, 9, 11)[:, None, None]  # no fixed points
    poses, found = solve_camera(tracks, lens(400 * wrong))
    assert len(poses) == 11
    assert found[0, 0] == pytest.approx(400, rel=0.05)


def test_a_plain_floor_is_not_placed_by_a_parallel_thing_beside_it():
    views, floor = [cast(frame)[0] for frame in range(FRAMES + 1)], cast(0)[1]
    own = floor.copy()
    own[170:] = False
    for frame, view in enumerate(views):  # a table top, half as far away
        rays = np.dstack(np.meshgrid(np.arange(256) - 127.5, np.arange(177, 192) - 95.5))
        x, y, z = position(frame)
        reach = (0.5 - y) / rays[..., 1]
        at = np.float32(200 * np.dstack([x + reach * rays[..., 0], z + reach * FOCAL]) + [200, 0])
        view[177:] = 6 * cv2.remap(PAPER, at, None, cv2.INTER_LINEAR) - 3
    weights = 0.5 * cv2.dilate(np.float32(floor), np.ones((7, 7)))
    cv2.fillConvexPoly(weights, np.int32(fractions(RUG, 0) * SIZE), 1)
    assert last_miss(views, weights, floor, own) < 2.5


def test_a_sign_that_moves_by_itself_keeps_its_own_track():
    views, sign = [cast(frame)[0] for frame in range(FRAMES + 1)], np.zeros(SIZE[::-1], np.float32)
    for frame, view in enumerate(views):
        view[30 + frame : 80 + frame, 100:160] = 6 * PAPER[:50, :60] - 3
    sign[30:80, 100:160] = 1
    surface = paths.Surface(sign, sign, sign, np.array([0, 0, 1]))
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
    assert last_miss(views, weights, floor, floor) < 2.5


def test_marks_just_beside_a_poster_do_not_count_as_beneath_it():
    grey = np.full((384, 512, 3), 0.5, np.float32)
    wall = Decomposition(grey, grey, 2 * grey, np.zeros_like(grey) + np.float32([0, 0, 1]))
    poster = Insert(image=grey, corners=[(0.25, 0.25), (0.5, 0.25), (0.5, 0.5), (0.25, 0.5)])
    (surface,) = Carrier(Recipe(steps=[poster]), wall, moving=True).surfaces.values()
    beneath = surface.weights > paths.UNDER_EDIT * surface.weights.max()
    assert beneath[96:192, 128:256].all()
    assert beneath.sum() == beneath[92:197, 124:261].sum()


@pytest.mark.parametrize(("lean", "squared"), [(0.05, True), (0.15, False)])
def test_a_plane_takes_a_rooms_axis_only_if_it_is_near_one(lean, squared):
    leaning = paths.Surface(*np.ones((3, 2, 2)), normalise(np.array([-1, lean, 0])))
    placed = leaning.in_room(Camera(1, (1, 0.75), np.eye(3)))
    assert placed.squared == squared
    np.testing.assert_array_equal(placed.normal, [-1, 0, 0] if squared else leaning.normal)
