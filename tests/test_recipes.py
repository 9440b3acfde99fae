"""Recipes as files, and the commands that edit."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from test_edit import QUAD, every_step, noise

import unshade
from unshade import edit
from unshade.cli.main import main
from unshade.edit.images import Mask
from unshade.io.profiles import make_profile
from unshade.io.spaces import P3


def seen(path):
    with Image.open(path) as image:
        return np.asarray(image)


@pytest.fixture
def job(photo):
    """A photo, a mask of its left half and a tile, in the current folder."""
    photo("room.png")
    Image.fromarray(np.tile(np.arange(96) < 48, (64, 1))).save("Küche.png")
    Image.new("RGB", (4, 4), "teal").save("tile.jpg")


@given(st.lists(st.integers(0, 9), max_size=4), st.integers(4, 30), st.integers(4, 30))
def test_a_saved_recipe_renders_the_same_picture(indices, height, width):
    layers, steps = noise((height, width)), every_step(np.tri(height, width, dtype=bool))
    recipe = unshade.Recipe(steps=[steps[index] for index in indices])
    again = unshade.Recipe.parse(recipe.to_json())
    assert again.to_json() == recipe.to_json()
    np.testing.assert_allclose(
        *(unshade.render(layers, r).linear for r in (again, recipe)), rtol=2e-3, atol=1e-4
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_from_another_editor_loads_the_same(job, encoding):
    step = '{"type": "recolor", "mask": "..\\\\Ku\u0308che.png", "color": " FA0"}'
    text = f'{{\r\n\t"steps": [{step}]\r\n}}'
    Path("recipes").mkdir()
    Path("recipes/é.json").write_bytes(text.encode(encoding))
    expected = unshade.Recipe(steps=[edit.Recolor(mask="Küche.png", color="#ffaa00")])
    assert unshade.Recipe.load("recipes/é.json").to_json() == expected.to_json()


def step(**fields):
    return json.dumps({"steps": [{"type": "unlight"}, fields]}).encode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"steps": [],}', "line 1"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "a recipe is an object"),
        ('{"steps": "é"}'.encode("latin-1"), "save it as UTF-8"),
        (b'{"version": 2, "layers": []}', "version: 2 is from a newer Unshade"),
        (b'{"steps": [], "steps": [{"type": "unlight"}]}', "'steps' is given twice"),
        (b'{"step": []}', "step: no such field"),
        (step(stops=1), 'steps[1]: needs a "type"'),
        (step(type="blur"), "steps[1]: no type 'blur'"),
        (step(type="exposure"), "steps[1].stops: is missing"),
        (step(type="exposure", stops=float("nan")), "steps[1].stops: should be"),
        (
            step(type="relight", lights=[{"type": "point", "position": [300, 200]}]),
            "steps[1].lights[0].position[0]: should be a fraction",
        ),
        (
            step(type="relight", lights=[{"type": "directional", "direction": [0, 0, 0]}]),
            "lights[0].direction: 0, 0, 0",
        ),
        (step(type="recolor", mask="Küche.png", color="blue"), "steps[1].color: 'blue' is not"),
        (
            step(type="recolor", mask="gone.png", color="#000"),
            "steps[1].mask: gone.png: No such file",
        ),
        (step(type="recolor", mask="a\0.png", color="#000"), "steps[1].mask: "),
        (step(type="recolor", mask=7, color="#000"), "steps[1].mask: should be an image"),
        (
            step(type="recolor", mask="data:,AAAA", color="#000"),
            "steps[1].mask: the embedded image",
        ),
        (
            step(type="recolor", mask="tile.jpg", color="#000"),
            "steps[1].mask: 4 x 4 is not the shape",
        ),
        (
            step(type="insert", image="tile.jpg", corners=QUAD[::-1]),
            "steps[1].corners: should go clockwise",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_recipe_gets_one_line_that_names_the_field(job, capsys, text, cause):
    Path("r.json").write_bytes(text)
    assert main(["edit", "room.png", "r.json", "-o", "out.png"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not Path("out.png").exists()


def test_a_wrong_step_in_python_names_its_field_too():
    with pytest.raises(unshade.UnshadeError, match=r"^mask: selects nothing"):
        edit.Recolor(mask=np.zeros((4, 4), bool), color="#000")


def test_masks_read_the_same_however_they_were_saved():
    inside = np.tri(6, 8, dtype=np.uint8)
    red, cut_out = (
        np.dstack([inside * 128, 0 * inside, 0 * inside]),
        np.dstack([0 * inside] * 3 + [inside * 255]),
    )
    white = Image.fromarray(inside * 255)
    forms = [inside, inside > 0, inside * 1.0, inside * np.uint16(65535), red, cut_out]
    for form in [*forms, *(white.convert(mode) for mode in ("1", "P", "RGBA", "CMYK"))]:
        np.testing.assert_array_equal(Mask.read(form).rows(slice(0, 6), 6, 8), inside)


def test_a_recipe_drops_a_textures_location():
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (48.0, 51.0, 29.0)}
    Image.new("RGB", (4, 4)).save(buffer, "JPEG", exif=exif)
    _, data = edit.Insert(image=buffer.getvalue(), corners=QUAD).image.to_file()
    assert not Image.open(io.BytesIO(data)).getexif().get_ifd(ExifTags.IFD.GPSInfo)


COMMANDS = [
    ["relight", "--light=-1,1,1", "--light", "1,0,0", "--kelvin", "3000", "--original", "0.5"],
    ["relight", "--point", "10,20", "--spot", "5,5,30,30", "--environment", "tile.jpg"],
    [
        "relight",
        "--exposure",
        "-1",
        "--neutralize",
        "1",
        "--lift-shadows",
        "0.5",
        "--mask",
        "Küche.png",
    ],
    ["retexture", "--mask", "Küche.png", "--texture", "tile.jpg"],
    ["retexture", "--at", "20,30", "--color", "#336699", "--grain", "1"],
    ["insert", "--image", "tile.jpg", "--corners", "-5,5,40,8,42,50,3,45", "--opacity", "0.5"],
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: " ".join(command[:2]))
def test_a_command_its_recipe_and_saved_layers_give_one_picture(job, command):
    name, *options = command
    assert main([name, "room.png", "-o", "a.png", "--save-recipe", "r.json", *options]) == 0
    assert (seen("a.png") != seen("room.png")).any()
    layers = unshade.decompose("room.png")
    np.testing.assert_array_equal(
        unshade.render(layers, unshade.Recipe.load("r.json")).srgb(), seen("a.png")
    )
    for kind in ("npz", "exr", "png", "psd"):
        assert main(["edit", str(layers.save(f"saved.{kind}")[0]), "r.json", "-o", "b.png"]) == 0
        assert np.abs(seen("b.png") - seen("a.png").astype(int)).mean() < (
            2 if kind in ("png", "psd") else 1e-9
        )


def test_saved_layers_are_used_and_not_decomposed_again(job):
    layers = noise((64, 96))
    for kind in ("npz", "exr", "png", "psd"):
        layers.save(f"saved.{kind}")
        assert main(["relight", f"saved.{kind}", "--unlight", "1", "-o", "out.png"]) == 0
        np.testing.assert_allclose(unshade.decompose("out.png").image, layers.albedo, atol=0.01)


def test_a_wide_gamut_photo_with_alpha_survives_an_empty_edit(job, rng):
    stored = rng.integers(256, size=(30, 40, 4), dtype=np.uint8)
    Image.fromarray(stored).save("p3.png", icc_profile=make_profile(P3, None))
    Path("empty.json").write_text('{"version": 1, "steps": []}')
    assert main(["edit", "p3.png", "empty.json", "-o", "out.png"]) == 0
    np.testing.assert_array_equal(seen("out.png"), stored)
    assert Image.open("out.png").info["icc_profile"] == make_profile(P3, None)


@pytest.mark.parametrize("output", ["room.png", "./Küche.png", "saved.exr"])
def test_an_edit_never_replaces_its_inputs_or_saved_layers(job, output):
    noise((4, 4)).save("saved.exr")
    Path("r.json").write_bytes(step(type="unlight", mask="Küche.png"))
    before = Path(output).read_bytes()
    assert main(["edit", "room.png", "r.json", "-o", output]) == 1
    assert (
        main(["retexture", "room.png", "--mask", "Küche.png", "--color", "fff", "-o", output]) == 1
    )
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("relight --light 1,1", "--light: '1,1' is not X,Y,Z"),
        ("relight --light 1,1,1 --kelvin 5", "kelvin: should be"),
        ("relight --exposure 1 --mask tile.jpg", "mask: 4 x 4 is not the shape"),
        ("relight --kelvin 0", "--kelvin needs --light"),
        ("relight --original 0.5 --strength 1", "--strength needs --environment, --light"),
        ("relight --light 1,1,1 --rotation 90", "--rotation needs --environment"),
        ("relight --exposure 1 --camera fixed", "--camera needs frames or a video"),
        ("relight --exposure 1 --fps 25", "--fps needs frames or a video"),
        ("retexture --at 20,30 --texture gone.jpg", "gone.jpg: No such file"),
        ("retexture --at 20,30 --color blue", "'blue' is not an sRGB colour"),
        ("retexture --at 200,30 --color fff", "outside the picture"),
        ("retexture --at 20,30 --color fff --size 1", "--size needs --texture"),
        ("retexture --at 20,30 --texture tile.jpg --grain 1", "--grain needs --color"),
        ("insert --image tile.jpg --corners 0,0,0,9,9,9,9,0", "should go clockwise"),
        ("select --at 20,30 --at 20,300", "outside the picture"),
        ("select --at 20,30 --tolerance 2", "tolerance: should be"),
    ],
)
def test_a_wrong_or_idle_option_is_refused_before_the_model_loads(job, capsys, command, cause):
    name, *options = command.split()
    assert main([name, "room.png", "-o", "out.png", "--model", "no-model", *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_saved_layers_take_no_model(job, capsys):
    noise((8, 8)).save("saved.npz")
    assert main(["relight", "saved.npz", "--unlight", "1", "--model", "niid", "-o", "a.png"]) == 1
    assert "leave out --model" in capsys.readouterr().err


def test_the_select_command_writes_the_librarys_mask(job):
    assert main(["select", "room.png", "--at", "48,56", "-o", "mask.png"]) == 0
    expected = unshade.select(unshade.decompose("room.png"), (0.5, 0.875))
    np.testing.assert_allclose(seen("mask.png") / 255, expected, atol=0.002)


def test_an_hdr_photo_edits_and_shows_alike_at_any_odd_scale(pixels):
    recipe = unshade.Recipe(steps=every_step(np.ones((64, 96), bool))[:5])
    dim, bright = (
        unshade.render(unshade.decompose(pixels * scale, linear=True), recipe).srgb()
        for scale in (1e-6, 10.0)
    )
    assert 30 < dim.mean() < 225
    assert np.abs(dim - bright.astype(int)).mean() < 1


def test_a_texture_in_inks_is_embedded_exactly(pixels):
    step = edit.Insert(image=Image.fromarray(pixels).convert("CMYK"), corners=QUAD)
    (again,) = unshade.Recipe.parse(unshade.Recipe(steps=[step]).to_json()).steps
    np.testing.assert_allclose(again.image.photo.linear, step.image.photo.linear, atol=1e-6)


def test_a_trace_of_transparency_does_not_make_the_alpha_the_mask():
    pixels = np.zeros((10, 10, 4), np.uint8)
    pixels[:2, :, :3], pixels[..., 3], pixels[5, 5, 3] = 255, 255, 254
    np.testing.assert_array_equal(Mask.read(pixels).values, pixels[..., 0])


def test_a_float_mask_is_clipped_and_its_nans_are_outside():
    mask = Mask.read(np.array([[np.nan, -1, 0.25, 2, np.inf]], np.float32))
    assert mask.values.tolist() == [[0, 0, 16384, 65535, 65535]]


def test_a_recipe_with_a_mask_can_go_to_another_process():
    recipe = unshade.Recipe(steps=[edit.Recolor(mask=np.eye(4, dtype=bool), color="#789")])
    assert pickle.loads(pickle.dumps(recipe)).to_json() == recipe.to_json()
