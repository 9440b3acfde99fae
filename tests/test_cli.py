import subprocess
import sys

import numpy as np
import pytest
from conftest import files_in

import unshade
from unshade.cli.main import COMMANDS, main


def test_the_default_output_is_four_layers_and_a_sheet(photo, tmp_path):
    assert main(["decompose", photo("my room.v2.jpg"), "-o", "out"]) == 0
    endings = ["albedo.png", "normal_gl.png", "residual.png", "shading.png", "sheet.jpg"]
    assert files_in(tmp_path / "out") == [f"my room.v2_{ending}" for ending in endings]


def test_the_command_and_the_library_agree(photo):
    main(["decompose", photo("a.jpg"), "-o", "out", "--format", "npz"])
    np.testing.assert_array_equal(np.load("out/a.npz")["albedo"], unshade.decompose("a.jpg").albedo)


def test_photos_with_like_names_never_share_an_output(photo, tmp_path):
    names = [photo(name) for name in ("a.jpg", "A.png", "b.jpg", "x/c.jpg", "y/c.jpg")]
    assert main(["decompose", *names, "./b.jpg", "-o", "out", "--format", "npz"]) == 0
    expected = ["A.png.npz", "a.jpg.npz", "b.npz", "x/c.jpg.npz", "y/c.jpg.npz"]
    assert files_in(tmp_path / "out") == expected


def test_each_unreadable_file_gets_one_line_and_the_rest_go_on(photo, tmp_path, capfd):
    (tmp_path / "text.jpg").write_text("not a photo")
    (tmp_path / "empty.png").touch()
    names = ["text.jpg", "gone.jpg", "empty.png", photo("good.jpg")]
    assert main(["decompose", *names, "-o", "out", "--format", "exr"]) == 1
    assert capfd.readouterr().err.splitlines() == [
        "unshade: text.jpg: not an image in a supported format",
        "unshade: gone.jpg: No such file or directory",
        "unshade: empty.png: the file is empty",
    ]
    assert files_in(tmp_path / "out") == ["good.exr"]


def test_an_input_is_never_replaced(photo, tmp_path):
    names = [photo("a.jpg"), photo("a_albedo.png")]
    before = (tmp_path / "a_albedo.png").read_bytes()
    assert main(["decompose", *names, "-o", ".", "--overwrite"]) == 0
    assert (tmp_path / "a_albedo.png").read_bytes() == before
    assert {"a.jpg_albedo.png", "a_albedo_albedo.png"} < set(files_in(tmp_path))


def test_a_users_own_file_is_replaced_only_on_request(photo, tmp_path):
    own = tmp_path / photo("a_albedo.png")
    before, command = own.read_bytes(), ["decompose", photo("a.jpg"), "-o", "."]
    assert main(command) == 1
    assert own.read_bytes() == before
    assert main([*command, "--overwrite"]) == 0
    assert own.read_bytes() != before


@pytest.mark.parametrize("kind", ["png", "tiff", "exr", "psd", "npz"])
def test_layers_that_no_run_into_the_folder_made_are_kept(photo, kind):
    unshade.decompose(np.zeros((8, 8), np.uint8)).save(f"out/a.{kind}")
    assert main(["decompose", photo("a.jpg"), "-o", "out", "--format", kind]) == 1
    assert unshade.load(f"out/a.{kind}").image.shape == (8, 8, 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["-o", "out", "--model", "jiont"], "jiont: not a model"), (["-o", "a.jpg"], "a.jpg")],
)
def test_a_wrong_option_gets_one_line(photo, capsys, options, cause):
    assert main(["decompose", photo("a.jpg"), *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS), ["train", "joint"]])
def test_help_needs_no_numerical_library(command):
    script = "import sys; sys.modules['numpy'] = None; from unshade.cli.main import main; main()"
    shown = subprocess.check_output([sys.executable, "-c", script, *command, "--help"], text=True)
    assert " ".join(["unshade", *command]) in shown


def test_a_missing_extra_is_named(tmp_path):
    script = (
        "import sys; sys.modules['torch'] = None; from unshade.cli.main import main; exit(main())"
    )
    command = [sys.executable, "-c", script, "train", "joint", "-o", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert ".[train]" in result.stderr


def test_a_file_that_cannot_be_recognised_is_kept(photo, tmp_path):
    (tmp_path / "a.npz").write_text("someone's work")
    assert main(["decompose", photo("a.jpg"), "-o", ".", "--format", "npz"]) == 1
    assert (tmp_path / "a.npz").read_text() == "someone's work"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_in_an_old_encoding_gets_its_cause(photo, capsys):
    assert main(["decompose", photo("caf\udce9.jpg"), "-o", "out"]) == 1
    assert "not valid UTF-8" in capsys.readouterr().err
