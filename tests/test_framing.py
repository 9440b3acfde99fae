import numpy as np
import pytest

from unshade.core.geometry import normalise
from unshade.datasets.framing import random_framing
from unshade.metrics.normals import angles


def towards_the_lens(width, height, focal):
    """The normals of the inside of a ball round the camera, which no turn changes."""
    y, x = np.mgrid[0:height, 0:width].astype(np.float32) + 0.5
    return normalise(np.dstack([width / 2 - x, y - height / 2, np.full_like(x, focal)]))


@pytest.mark.parametrize("size", [(64, 48), (48, 64), (32, 32)])
@pytest.mark.parametrize("source", [(96, 72), (301, 200)])
def test_a_turned_camera_keeps_normals_exact(rng, source, size):
    normals = towards_the_lens(*source, 0.8 * source[0])
    framings = [random_framing(normals.shape, size, rng, 0.8 * source[0]) for _ in range(40)]
    turned = [framing for framing in framings if framing.turn is not None]
    assert max(np.abs(framing.turn - np.eye(3)).max() for framing in turned) > 0.05
    for framing in turned:
        expected = towards_the_lens(*size, 0.8 * source[0] / framing.zoom)
        assert angles(framing.normals(normals[framing.window]), expected).mean() < 0.1


@pytest.mark.parametrize("source", [(3, 2), (64, 48), (65, 49), (900, 40), (50, 700)])
def test_any_picture_gives_the_size_asked_with_its_numbers_in_place(rng, source):
    numbers = np.zeros(source[::-1], np.uint16)
    numbers[:, source[0] // 2 :] = 7
    for _ in range(20):
        framing = random_framing(numbers.shape, (64, 48), rng)
        window = np.ascontiguousarray(numbers[framing.window])
        framed, blended = framing.numbers(window), framing.colours(window.astype(np.float32))
        assert framed.shape == blended.shape == (48, 64)
        assert set(np.unique(framed)) <= {0, 7}
        assert ((framed == 7) != (blended > 3.5)).mean() < 0.03
