"""Colour in shadows, where the network's floor greys the photo."""

import numpy as np
import pytest

import unshade
from unshade.core.colour import LOG_FLOOR, linear_to_srgb, quantise
from unshade.models.dark_colours import restore_dark_colours

RED, WHITE = np.array([0.6, 0.05, 0.05], np.float32), np.full(3, 0.6, np.float32)


def field(colour):
    return np.tile(colour, (8, 8, 1))


def redness(layer):
    return np.median(layer[..., 0] / layer[..., 1])


@pytest.mark.parametrize("red_layer", [0, 1], ids=["paint", "light"])
def test_the_colour_returns_to_the_layer_that_had_it(red_layer):
    photo = field(RED * WHITE / 15)
    layers = [field(WHITE), field(WHITE)]
    layers[red_layer] = (photo + LOG_FLOOR) / WHITE
    restored = restore_dark_colours(photo, *layers)
    assert redness(layers[red_layer]) < 7 and 10 < redness(restored[red_layer]) <= 12
    assert redness(restored[1 - red_layer]) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("level", [0, 1e-3, 0.01, 1])
def test_a_grey_photo_changes_neither_layer(level):
    layers = np.random.default_rng(0).random((2, 8, 8, 3), np.float32)
    photo = field(np.full(3, level, np.float32))
    np.testing.assert_allclose(restore_dark_colours(photo, *layers), layers, rtol=1e-5)


def test_a_well_lit_photo_keeps_its_layers():
    photo, *layers = np.random.default_rng(1).uniform(0.2, 1, (3, 8, 8, 3)).astype(np.float32)
    np.testing.assert_allclose(restore_dark_colours(photo, *layers), layers, rtol=0.01)


def test_a_red_surface_stays_red_in_a_deep_shadow():
    albedo = np.tile(WHITE, (192, 256, 1))
    albedo[60:140] = RED
    light = np.interp(np.arange(256), [90, 170], [1, 0.025])[None, :, None]
    layers = unshade.decompose(quantise(linear_to_srgb(albedo * light), np.uint8))
    lit, shaded = (redness(layers.albedo[75:125, x : x + 50]) for x in (20, 190))
    assert shaded > 0.7 * lit > 3
