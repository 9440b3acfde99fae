import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from unshade.cli.main import main
from unshade.datasets.folders import image_files, read_sample

TARGETS = {
    "interiors": {"albedo_lmse": 0.015, "shading_lmse": 0.011, "normal_mean": 16},
    "nyu": {"normal_mean": 16},
}


def run(*arguments):
    return main([str(argument) for argument in arguments])


def report_of(folder, output, *options):
    assert run("eval", folder, "-o", output, *options) == 0
    return json.loads((output / "scores.json").read_text())


def test_the_labels_themselves_score_perfectly(labelled, tmp_path, capsys):
    report = report_of(labelled, tmp_path, "--predictions", labelled)
    assert len(report["images"]) == 4
    for name in ("albedo_lmse", "shading_mse", "normal_mean"):
        assert report["summary"][name] == pytest.approx(0, abs=1e-5)
    assert "Protocol: standard" in capsys.readouterr().out
    assert Image.open(tmp_path / "sheet.jpg").width > 7 * 288


def test_a_prediction_may_be_partial_grey_and_of_another_size(labelled, tmp_path):
    for image in image_files(labelled):
        np.savez(tmp_path / image.stem, shading=5 * read_sample(image).shading[::2, ::2, 0])
    summary = report_of(labelled, tmp_path / "out", "--predictions", tmp_path)["summary"]
    assert summary.keys() == {"shading_mse", "shading_lmse"}
    assert 0 < summary["shading_mse"] < 1e-3


@pytest.fixture(scope="module")
def direct(labelled, tmp_path_factory):
    return report_of(labelled, tmp_path_factory.mktemp("direct"))["summary"]


@pytest.mark.parametrize("kind", ["png", "exr", "npz"])
def test_saved_layers_score_as_the_model_does(labelled, direct, tmp_path, kind):
    run("decompose", *image_files(labelled), "-o", tmp_path, "--format", kind)
    saved = report_of(labelled, tmp_path / "saved", "--predictions", tmp_path)["summary"]
    assert saved == pytest.approx(direct, rel=0.1 if kind == "png" else 1e-6)


def test_what_cannot_be_scored_is_named(labelled, tmp_path, capsys):
    def error(*arguments):
        assert run("eval", *arguments, "-o", tmp_path / "out") == 1
        return capsys.readouterr().err

    assert "no <id>_image" in error(tmp_path)
    assert "no prediction for ball0_image.png" in error(labelled, "--predictions", tmp_path)
    np.savez(tmp_path / "ball0.npz", albedo=np.zeros((3, 48, 64)))
    assert "ball0.npz: albedo must be" in error(labelled, "--predictions", tmp_path)
    shutil.copy(labelled / "ball0_image.png", tmp_path)
    assert "nothing to score" in error(tmp_path)
    Image.new("RGB", (10, 10)).save(tmp_path / "ball0_albedo.png")
    assert "ball0_albedo.png: 10 x 10 does not fit" in error(tmp_path)


@pytest.mark.parametrize("name", ["interiors", "nyu", "mit", "gallery"])
def test_the_packaged_model_meets_its_targets_and_an_independent_scorer_agrees(
    shared, name, tmp_path
):
    folder, layers = shared / "data" / "val" / name, tmp_path / "layers"
    run("decompose", *image_files(folder), "-o", layers, "--format", "npz")
    theirs = json.loads(
        subprocess.check_output([sys.executable, shared / "tools/score.py", folder, layers])
    )
    ours = report_of(folder, tmp_path, "--predictions", layers)["summary"]
    shutil.rmtree(layers)
    assert theirs
    for measure, value in theirs.items():
        assert ours[measure] == pytest.approx(value, abs=0.006 if "normal" in measure else 6e-6)
    for measure, target in TARGETS.get(name, {}).items():
        assert theirs[measure] <= target
