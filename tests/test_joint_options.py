"""The default model's --resolution and --mirror."""

import numpy as np
import pytest

import unshade
from unshade.cli.main import main
from unshade.metrics.normals import angles


def test_with_mirror_a_mirrored_photo_gives_the_mirrored_layers(pixels):
    def difference(**options):
        model, image = unshade.load_model(resolution=96, **options), (pixels / 255) ** 2.2
        plain, turned = model.predict(image), model.predict(image[:, ::-1])
        colours = [np.abs(a - b[:, ::-1]).max() for a, b in zip(plain[:2], turned[:2], strict=True)]
        return max(*colours, np.abs(plain.normals - turned.normals[:, ::-1] * [-1, 1, 1]).max())

    assert difference(mirror=True) < 1e-5 < 1e-2 < difference()


def test_mirror_keeps_which_way_the_walls_face(example):
    plain, averaged = (
        unshade.decompose(example, unshade.load_model(resolution=256, mirror=mirror))
        for mirror in (False, True)
    )
    assert angles(plain.normals, averaged.normals).mean() < 8
    assert averaged.albedo.mean() == pytest.approx(plain.albedo.mean(), rel=0.05)


@pytest.mark.parametrize(
    ("photo", "seen"),
    [
        ((3000, 4000), (576, 768)),
        ((400, 300), (768, 576)),
        ((570, 1000), (448, 768)),
        ((1, 9000), (32, 768)),
    ],
)
def test_the_resolution_is_the_longer_side(photo, seen):
    assert unshade.load_model(resolution=768).working_size(*photo) == seen


def test_a_rerun_with_other_options_is_not_taken_for_done(photo):
    def albedo(*options):
        assert main(["decompose", photo("a.png"), "-o", "out", "--format", "npz", *options]) == 0
        return unshade.load("out/a.npz").albedo.tobytes()

    runs = ["--resolution", "96"], ["--resolution", "96", "--mirror"], ["--resolution", "128"]
    assert len({albedo(*options) for options in runs}) == 3


def test_options_out_of_reach_are_refused():
    with pytest.raises(unshade.UnshadeError, match="joint takes at most 1024, not 2048"):
        unshade.load_model(resolution=2048)
    with pytest.raises(unshade.UnshadeError, match="mirror is an option of joint, not of niid"):
        unshade.load_model("niid", mirror=True)
