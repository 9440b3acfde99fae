"""Truths about edits, on layers that are known exactly."""

import colorsys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unshade
from unshade import edit
from unshade.core.colour import clip_keeping_hue, linear_to_srgb, luminance, srgb_to_linear
from unshade.core.geometry import normalise
from unshade.core.resample import resize
from unshade.edit.perspective import estimate_camera, focal_length

QUAD = [(0.2, 0.2), (0.7, 0.25), (0.8, 0.8), (0.25, 0.7)]
WHITE = np.full((2, 2, 3), 255, np.uint8)


def layers_of(albedo, shading, normals=(0, 0, 1), image=None):
    albedo, shading, normals = (
        np.array(a, np.float32) for a in np.broadcast_arrays(albedo, shading, normals)
    )
    return unshade.Decomposition(
        albedo * shading if image is None else image.astype(np.float32), albedo, shading, normals
    )


def rendered(layers, *steps, **options):
    return unshade.render(layers, unshade.Recipe(steps=steps, **options)).linear


def noise(shape):
    rng = np.random.default_rng(shape)
    image, albedo, shading, normals = rng.random((4, *shape, 3), np.float32)
    return layers_of(albedo, 2 * shading, normalise(normals - 0.5), image * 1.2 - 0.1)


def every_step(mask):
    tile = np.random.default_rng(0).integers(256, size=(5, 3, 4), dtype=np.uint8)
    lights = [
        edit.DirectionalLight(direction=(1, 2, 3), kelvin=3000, gloss=1, softness=0.5),
        edit.PointLight(position=(0.2, 1.3), color="#00f"),
        edit.SpotLight(position=(0, 0), target=(0.5, 0.5)),
    ]
    sky = edit.Environment(image=tile, gloss=1, rotation=30)
    return [
        edit.Relight(lights=lights, environment=sky, original=0.5, mask=mask),
        edit.Exposure(stops=-1, mask=mask),
        *(
            kind(mask=mask)
            for kind in (edit.LiftShadows, edit.ReduceHighlights, edit.Neutralize, edit.Unlight)
        ),
        edit.Recolor(mask=mask, color="#c84", grain=0.5),
        edit.Retexture(mask=mask, texture=tile, angle=20, gloss=1),
        edit.Retexture(mask=mask, texture=tile[..., :3], corners=QUAD),
        edit.Insert(image=tile, corners=QUAD, occluder=~mask),
    ]


@pytest.fixture(scope="module")
def sphere():
    y, x = np.mgrid[0.7:-0.7:60j, -0.7:0.7:60j]
    return layers_of([0.8, 0.4, 0.1], 0.3, np.dstack([x, y, np.sqrt(1 - x * x - y * y)]))


def room(height=192, width=256, field_of_view=80, pitch=-12, yaw=25):
    """A corner of a room: its layers, which of floor and two walls each pixel sees, and where."""
    y, x = np.mgrid[:height, :width] + 0.5
    rays = np.dstack(
        [(x - width / 2) / width, (height / 2 - y) / width, 0 * x - focal_length(field_of_view)]
    )
    turn = (
        cv2.Rodrigues(np.radians([0.0, yaw, 0]))[0] @ cv2.Rodrigues(np.radians([pitch, 0.0, 0]))[0]
    )
    facings = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0.0]])
    distances = np.array([1.4, 5, 3]) / np.maximum(-(rays @ turn.T) @ facings.T, 1e-9)
    surface, places = (
        distances.argmin(axis=2),
        (rays @ turn.T) * distances.min(axis=2, keepdims=True),
    )
    planks = np.floor(places[..., 0] / 0.4) % 2 + np.floor(places[..., 2] / 0.8) % 2
    courses = 0.75 + 0.06 * (np.floor(places[..., 1] / 0.5) % 2)
    albedo = np.where(
        (surface == 0)[..., None],
        (0.3 + 0.06 * planks)[..., None] * [1, 0.6, 0.3],
        courses[..., None],
    )
    sun = (np.abs(x / width - 0.4) + np.abs(y / height - 0.7) < 0.2)[..., None] * np.array(
        [0.7, 0.6, 0.4]
    )
    shading = (0.2 + 0.1 * surface + 0.2 * x / width)[..., None] + sun
    return layers_of(albedo, shading, (facings @ turn)[surface]), surface, places


sizes = st.tuples(st.integers(1, 70), st.integers(1, 70))


@given(sizes)
def test_an_empty_recipe_returns_the_photo_exactly(shape):
    layers = noise(shape)
    np.testing.assert_array_equal(rendered(layers), layers.image, strict=True)


def test_steps_at_zero_change_nothing():
    layers, kinds = (
        noise((20, 30)),
        (edit.LiftShadows, edit.ReduceHighlights, edit.Neutralize, edit.Unlight),
    )
    idle = [edit.Relight(), edit.Exposure(stops=0), *(kind(amount=0) for kind in kinds)]
    np.testing.assert_allclose(rendered(layers, *idle), layers.image, atol=1e-6)


@given(sizes)
def test_no_step_touches_a_pixel_outside_its_mask_or_the_layers(shape):
    layers, mask = noise(shape), np.random.default_rng(1).random(shape) < 0.5
    mask[0, 0] = True
    for step in every_step(mask):
        result = rendered(layers, step)
        assert np.isfinite(result).all(), step.type
        np.testing.assert_array_equal(result[~mask], layers.image[~mask])
        assert mask.sum() < 20 or (result != layers.image).any() or min(shape) < 5, step.type
    for name in ("image", "albedo", "shading", "normals"):
        np.testing.assert_array_equal(getattr(layers, name), getattr(noise(shape), name))


def test_every_step_is_finite_on_black_and_on_a_panorama():
    for shape in ((9, 9), (2, 40_000), (40_000, 1)):
        black = layers_of(np.zeros((*shape, 3)), 0)
        assert np.isfinite(rendered(black, *every_step(np.ones(shape, bool)))).all()


@given(st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda d: np.linalg.norm(d) > 0.01))
def test_a_sphere_follows_lamberts_law(sphere, direction):
    step = edit.Relight(original=0, lights=[edit.DirectionalLight(direction=direction, strength=2)])
    cosine = np.maximum(sphere.normals @ normalise(np.array(direction)), 0)[..., None]
    np.testing.assert_allclose(rendered(sphere, step), 2 * sphere.albedo * cosine, atol=1e-5)


@pytest.mark.parametrize("strength", [0.2, 1, 6])
def test_a_white_light_changes_no_hue_even_past_white(sphere, strength):
    warm = layers_of(sphere.albedo, [0.3, 0.2, 0.08], sphere.normals)
    lights = [
        edit.DirectionalLight(direction=(1, 1, 1), strength=strength),
        edit.PointLight(position=(0.3, 0.3), kelvin=6500),
    ]
    shown = clip_keeping_hue(rendered(warm, edit.Relight(lights=lights)))
    assert (shown > warm.image).mean() > 0.9
    hues = [colorsys.rgb_to_hsv(*colour)[0] for colour in shown.reshape(-1, 3)]
    np.testing.assert_allclose(hues, colorsys.rgb_to_hsv(*warm.image[0, 0])[0], atol=1e-4)


def test_a_low_temperature_is_warm_and_softness_wraps_light_round(sphere):
    def lit(**light):
        light = edit.DirectionalLight(direction=(1, 0, 0), **light)
        return rendered(sphere, edit.Relight(original=0, lights=[light])) / sphere.albedo

    red, green, blue = lit(kelvin=2700)[30, -1]
    assert red > green > blue
    assert lit()[30, 25].max() == 0 < lit(softness=0.5)[30, 25].min()


def test_a_lamp_fades_with_distance_and_a_spot_stays_in_its_cone():
    wall = layers_of(np.ones((61, 61, 3)), 0)
    lamp = rendered(wall, edit.Relight(lights=[edit.PointLight(position=(0.5, 0.5), strength=1)]))[
        30, :, 0
    ]
    assert lamp[30] == pytest.approx(1, abs=0.03)
    assert (np.diff(lamp[30:]) < 0).all()
    spot = edit.SpotLight(position=(0.2, 0.5), target=(0.7, 0.5), cone=15, distance=0.8)
    row = rendered(wall, edit.Relight(lights=[spot]))[30, :, 0]
    assert abs(row.argmax() - 0.7 * 61) < 4
    assert not row[:30].any()


def test_an_environment_lights_from_where_it_is_bright(sphere):
    def lit(sky, rotation=0):
        environment = edit.Environment(image=sky, strength=1, rotation=rotation)
        return luminance(
            rendered(sphere, edit.Relight(original=0, environment=environment)) / sphere.albedo
        )

    np.testing.assert_allclose(lit(WHITE // 2), 1, atol=1e-3)
    top, right = np.zeros((2, 24, 48, 3), np.uint8)
    top[:12], right[11:13, 35:37] = 255, 255
    np.testing.assert_allclose(lit(top), 1 + sphere.normals[..., 1], atol=0.02)
    np.testing.assert_allclose(lit(right), 4 * sphere.normals[..., 0].clip(0), atol=0.15)
    np.testing.assert_allclose(lit(right, 90), 4 * sphere.normals[..., 2], atol=0.15)


def test_lowering_the_exposure_brings_back_what_was_clipped():
    truth, _, _ = room()
    truth = layers_of(truth.albedo, 3 * truth.shading, truth.normals)
    clipped = replace(truth, image=truth.image.clip(0, 1))
    assert (truth.image > 1).mean() > 0.1
    np.testing.assert_allclose(
        rendered(clipped, edit.Exposure(stops=-2)), truth.image / 4, atol=1e-5
    )


def test_each_tone_step_does_what_it_is_named_for():
    layers, _, _ = room()
    np.testing.assert_allclose(rendered(layers, edit.Unlight()), layers.albedo, atol=1e-6)
    neutral = layers.albedo * luminance(layers.shading)[..., None]
    np.testing.assert_allclose(rendered(layers, edit.Neutralize()), neutral, atol=1e-4)
    light = luminance(layers.shading)
    shade, sun = light < np.percentile(light, 10), light > 0.8
    lifted, reduced = (
        luminance(rendered(layers, step) / layers.image)
        for step in (edit.LiftShadows(), edit.ReduceHighlights())
    )
    assert lifted[shade].min() > 1.1 > 1.01 > lifted[sun].max()
    assert reduced[sun].max() < 0.9 < 0.999 < reduced[shade].min()
    glossy = replace(layers, image=layers.image + np.float32(0.2))
    np.testing.assert_allclose(
        rendered(glossy, edit.ReduceHighlights(amount=1))[shade], layers.image[shade], atol=1e-5
    )


def test_paint_takes_the_light_and_keeps_the_grain_only_on_request():
    layers, surface, _ = room()
    floor, colour = surface == 0, srgb_to_linear(np.array([0x40, 0x80, 0xC0]) / 255)
    plain, grained = (
        rendered(layers, edit.Recolor(mask=floor, color="#4080C0", grain=g)) for g in (0, 1)
    )
    np.testing.assert_allclose(plain[floor], (colour * layers.shading)[floor], rtol=0.02)
    albedo = (grained / layers.shading)[floor]
    np.testing.assert_allclose(albedo.mean(axis=0), colour, rtol=0.03)
    assert np.corrcoef(albedo[:, 2], layers.albedo[floor][:, 0])[0, 1] > 0.99


@pytest.mark.parametrize("layer", ["shading", "residual"])
def test_the_old_pattern_does_not_show_through(layer):
    truth, surface, _ = room()
    floor = surface == 0
    pattern = np.where(floor, truth.albedo[..., 0] / 0.36, 1)[..., None]
    leaky = layers_of(truth.albedo / pattern**0.4, truth.shading * pattern**0.4, truth.normals)
    if layer == "residual":
        leaky = layers_of(truth.albedo / pattern**0.4, truth.shading, truth.normals, truth.image)
    ghost = np.log(rendered(leaky, edit.Retexture(mask=floor, texture=WHITE)) / truth.shading)
    old = np.diff(0.4 * np.log(pattern[..., 0]), axis=1)
    joints = (old != 0) & floor[:, 1:] & floor[:, :-1]
    assert np.abs(np.diff(ghost[..., 1], axis=1)[joints]).mean() < 0.1 * np.abs(old[joints]).mean()


def test_a_renders_true_layers_give_the_true_retexture(renderer, tmp_path):
    from unshade.datasets.framing import Framing
    from unshade.datasets.renders import photograph, view_files
    from unshade.datasets.textures import TextureAtlas
    from unshade.datasets.views import Surface, View
    from unshade.synth.run import synthesise
    from unshade.synth.settings import SynthSettings

    synthesise(tmp_path, SynthSettings(scenes=1, views=4, size=(192, 144), samples=16))
    views = [View.load(path) for path in view_files(tmp_path)]
    floors = [view.surfaces[view.materials[..., 0]] == Surface.FLOOR for view in views]
    view, floor = max(zip(views, floors, strict=True), key=lambda pair: pair[1].sum())
    truth = photograph(view, TextureAtlas((), ()), Framing((192, 144)), np.random.default_rng(0))
    layers = layers_of(truth.albedo, truth.shading, truth.normals, truth.image)
    result = rendered(layers, edit.Retexture(mask=floor, texture=WHITE // 2))
    expected = srgb_to_linear(np.float32(127 / 255)) * truth.shading
    assert floor.mean() > 0.05
    assert np.abs(linear_to_srgb(result) - linear_to_srgb(expected))[floor].mean() < 1 / 255


@pytest.mark.parametrize("field_of_view", [50, 80, 100])
def test_the_camera_is_found_from_straight_edges(field_of_view):
    layers, _, _ = room(384, 512, field_of_view)
    tilted = replace(layers, normals=normalise(layers.normals + np.float32([0.04, 0, 0.06])))
    camera = estimate_camera(tilted, None)
    assert camera.focal == pytest.approx(focal_length(field_of_view), rel=0.06)
    assert np.abs(camera.axes @ layers.normals[-1, 256]).max() > np.cos(np.radians(1.5))


def coordinates(layers, mask, **options):
    """Where each pixel falls within one large tile, by laying a tile of ramps."""
    ramps = np.dstack([*np.mgrid[0:1:512j, 0:1:512j][::-1], np.ones((512, 512))])
    shifted = linear_to_srgb(np.roll(ramps, (256, 256), (0, 1)))  # the origin reads one half
    step = edit.Retexture(mask=mask, texture=shifted, **options)
    laid = rendered(layers, step, field_of_view=80)
    return (laid / layers.shading)[..., :2]


@pytest.mark.parametrize(("index", "axes"), [(0, [0, 2]), (1, [0, 1]), (2, [2, 1])])
def test_a_tile_laid_by_the_normals_is_square_on_the_surface_and_runs_along_the_room(index, axes):
    layers, surface, places = room(384, 512)
    inner = cv2.erode((surface == index).astype(np.uint8), np.ones((5, 5))) > 0
    laid, metres = coordinates(layers, surface == index, size=4)[inner], places[inner][:, axes]
    fit, *_ = np.linalg.lstsq(np.column_stack([metres, np.ones(len(metres))]), laid, rcond=None)
    signs = np.diag([[1, 1], [1, -1], [-1, -1]][index])  # upright, and not mirrored
    np.testing.assert_allclose(fit[:2] / abs(fit[0, 0]), signs, atol=0.04)
    assert np.abs(metres @ fit[:2] + fit[2] - laid).max() < 0.02 * np.ptp(laid)


def test_tiles_keep_their_size_round_a_corner():
    layers, surface, places = room(384, 512)
    down = coordinates(layers, surface > 0, size=4)[..., 1]
    laid, metres = np.diff(down, axis=0), np.diff(places[..., 1], axis=0)
    scales = [np.median(laid[wall] / metres[wall]) for wall in (surface[1:] == i for i in (1, 2))]
    assert scales[0] == pytest.approx(scales[1], rel=0.06)


def test_four_corners_give_the_same_square_tiles():
    layers, surface, places = room(384, 512)
    corners = []
    for x, z in ((-2.5, -4.5), (-0.5, -4.5), (-0.5, -2.5), (-2.5, -2.5)):
        distance = np.linalg.norm(places - [x, -1.4, z], axis=2)
        corners.append(
            (np.array(np.unravel_index(distance.argmin(), distance.shape))[::-1] + 0.5) / [512, 384]
        )
    laid = coordinates(layers, surface == 0, size=8, corners=np.array(corners).tolist())
    expected = 0.5 + (places[..., [0, 2]] - [-2.5, -4.5]) / 16
    assert np.median(np.abs(laid - expected)[surface == 0]) < 0.003


def test_fine_tiles_fade_to_their_mean_in_the_distance():
    layers, surface, _ = room()
    checker = np.kron([[0, 255], [255, 0]], np.ones((16, 16))).astype(np.uint8)
    albedo = (
        rendered(layers, edit.Retexture(mask=surface == 0, texture=checker, size=0.012))
        / layers.shading
    )[..., 0]
    rows = np.flatnonzero((surface == 0).any(axis=1))
    far, near = (albedo[band][surface[band] == 0] for band in (rows[:8], rows[-8:]))
    assert np.abs(far - 0.5).max() < 0.1 < near.std()


def test_a_poster_lands_on_its_corners_in_the_scenes_light_behind_an_occluder():
    layers, _, _ = room()
    poster = np.zeros((40, 40, 4), np.uint8)
    poster[:20, :20], poster[:20, 20:], poster[20:, :20] = (
        (255, 0, 0, 255),
        (0, 255, 0, 255),
        (0, 0, 255, 255),
    )
    poster[20:, 20:] = (255, 255, 255, 0)
    occluder = np.zeros((192, 256), bool)
    occluder[:, 70:74] = True
    corners = [(0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)]
    result = rendered(layers, edit.Insert(image=poster, corners=corners, occluder=occluder))
    for row, column, colour in ((48, 64, [1, 0, 0]), (48, 191, [0, 1, 0]), (143, 100, [0, 0, 1])):
        np.testing.assert_allclose(
            result[row, column], colour * layers.shading[row, column], atol=0.01
        )
    untouched = np.ones((192, 256), bool)
    untouched[48:144, 64:192], untouched[100:144, 132:192] = occluder[48:144, 64:192], True
    np.testing.assert_allclose(result[untouched], layers.image[untouched], atol=1e-4)


def test_light_falls_on_new_surfaces_whichever_step_comes_first():
    layers, surface, _ = room()
    steps = [edit.Exposure(stops=1), edit.Recolor(mask=surface == 0, color="#888")]
    np.testing.assert_array_equal(rendered(layers, *steps), rendered(layers, *steps[::-1]))


def test_a_draft_is_a_small_copy_of_the_export():
    layers, surface, _ = room(600, 800)
    recipe = unshade.Recipe(steps=every_step(surface == 0)[:2] + every_step(surface == 1)[6:])
    draft, full = (unshade.render(layers, recipe, pixels).linear for pixels in (200 * 150, None))
    assert draft.shape == (150, 200, 3)
    assert np.abs(draft - resize(full, 150, 200)).mean() < 0.005


@pytest.mark.parametrize("size", [(192, 256), (768, 1024)])
@pytest.mark.parametrize(("index", "point"), [(0, (0.8, 0.9)), (1, (0.8, 0.3)), (2, (0.1, 0.3))])
def test_one_click_selects_a_whole_surface_through_sun_and_shade(size, index, point):
    layers, surface, _ = room(*size)
    mask = unshade.select(layers, point)
    assert mask.shape == size
    assert np.abs(mask - (surface == index)).mean() < 0.003
    far = cv2.dilate((surface == index).astype(np.uint8), np.ones((21, 21))) == 0
    assert not mask[far].any()


def test_a_curved_selection_follows_the_colour_round_a_corner():
    layers, surface, _ = room()
    assert np.abs(unshade.select(layers, (0.8, 0.3), curved=True) - (surface > 0)).mean() < 0.003
