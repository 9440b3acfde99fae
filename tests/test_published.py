"""The papers' benchmarks in their own layouts. Known answers come from the reference code."""

import json

import numpy as np
import pytest
from PIL import Image

from unshade.cli.main import main
from unshade.evaluate.published import SAW_LABELS
from unshade.io.writer import write_image
from unshade.metrics.smoothness import confusion
from unshade.metrics.whdr import whdr

ALBEDO = np.repeat([[[0.5], [0.54], [0.58]], [[0.2], [0.7], [0]]], 3, axis=2)
ALBEDO[1, 1] = 0.9, 0.7, 0.5
POINTS = [(0.1, 0.2), (0.5, 0.2), (0.9, 0.2), (0.1, 0.7), (0.66, 0.7), (0.9, 0.7), (0.1, 0.7)]
PAIRS = [(1, 2, "E", 1), (1, 3, "E", 0.8), (4, 1, "1", 0.6), (5, 3, "2", 0.5), (2, 5, "2", 0.3)]
PAIRS += [(6, 4, "1", 0.4), (7, 1, "2", 0.9), (1, 5, None, 0.7), (2, 3, "1", 0)]
JUDGEMENTS = {
    "intrinsic_points": [
        {"id": n, "x": x, "y": y, "opaque": n < 7} for n, (x, y) in enumerate(POINTS, 1)
    ],
    "intrinsic_comparisons": [
        dict(zip(("point1", "point2", "darker", "darker_score"), pair, strict=True))
        for pair in PAIRS
    ],
}


@pytest.fixture
def report(tmp_path):
    def run(*options):
        options = options or ("--predictions", str(tmp_path))
        assert main(["eval", str(tmp_path / "set"), "-o", str(tmp_path / "out"), *options]) == 0
        return json.loads((tmp_path / "out/scores.json").read_bytes())

    (tmp_path / "set").mkdir()
    return run


def png(path, values):
    write_image(path, np.rint(65535 * np.atleast_3d(values)).astype(np.uint16))


def test_iiw_takes_every_fifth_id_as_text(tmp_path, report):
    for name in (2, 3, 4, 5, 6, 7, 10):
        png(tmp_path / f"set/data/{name}.png", ALBEDO)
        (tmp_path / f"set/data/{name}.json").write_text(json.dumps(JUDGEMENTS))
        np.save(tmp_path / f"{name}_r.npy", ALBEDO)
    result = report()
    assert list(result["images"]) == ["data/10.png", "data/6.png"]
    expected = {
        "linear_10": [0.305556, 0.444444, 0.166667],
        "linear_20": [0.083333, 0, 0.166667],
        "gamma_10": [0.222222, 0, 0.444444],
    }
    for protocol, rates in expected.items():
        ours = [result["summary"][f"whdr{kind}_{protocol}"] for kind in ("", "_eq", "_ineq")]
        assert ours == pytest.approx(rates, abs=1e-6)
    assert list(whdr(np.full((2, 3, 3), 0.5), JUDGEMENTS, 0.1).values()) == pytest.approx(
        [0.5, 0, 1]
    )
    assert report("--raw")["summary"].keys() == result["summary"].keys()


@pytest.mark.parametrize(
    ("seeds", "flat", "expected"),
    [
        ([0], False, (0.951636, 0.980746)),
        ([0, 1], False, (0.937802, 0.976062)),
        ([0], True, (0.499999,) * 2),
    ],
)
def test_saw(tmp_path, report, seeds, flat, expected):
    root, (y, x), labels = tmp_path / "set", np.indices((48, 64)), np.full((48, 64), 100)
    labels[4:20, 4:24], labels[28:44, 40:60], labels[4:20, 32], labels[24, 4:28] = 2, 2, 0, 1
    for folder in ("saw_splits", "saw_images_512", SAW_LABELS):
        (root / folder).mkdir(parents=True)
    np.save(root / "saw_splits/test_ids.npy", seeds)
    for seed in seeds:
        r = np.random.RandomState(seed)
        photo = 256 * r.rand(48, 64, 3) * np.where(x < 32, 1, 0.25)[..., None]
        Image.fromarray(photo.astype(np.uint8)).save(root / f"saw_images_512/{seed}.png")
        shading = np.exp(0.004 * x * r.rand(48, 64) + 0.1 * (x >= 32) + 0.05 * (y >= 24))
        np.save(tmp_path / f"{seed}_s.npy", shading ** (not flat))
        np.save(root / SAW_LABELS / f"{seed}.npy", labels)
    assert tuple(report()["summary"].values()) == pytest.approx(expected, abs=1e-6)


def test_saws_counts_at_one_threshold():
    r, (y, x), labels = np.random.RandomState(0), np.indices((48, 64)), np.full((48, 64), 100)
    labels[4:20, 4:24], labels[28:44, 40:60], labels[4:20, 32], labels[24, 4:28] = 2, 2, 0, 1
    photo = np.floor(256 * r.rand(48, 64, 3) * np.where(x < 32, 1, 0.25)[..., None]) / 255
    shading = np.exp(0.004 * x * r.rand(48, 64) + 0.1 * (x >= 32) + 0.05 * (y >= 24))
    assert confusion(shading, labels, None)[199].tolist() == [[16, 0], [1, 23], [31, 609]]
    assert confusion(shading, labels, photo.mean(axis=2))[199, 2].tolist() == [5, 300]


def test_arap_is_linear_and_leaves_out_the_papers_scenes(tmp_path, report):
    r = np.random.RandomState(0)
    truth = r.rand(3, 40, 60).transpose(1, 2, 0)
    predicted, mask = 0.5 * truth + 0.2 * r.rand(3, 40, 60).transpose(1, 2, 0), np.ones_like(truth)
    mask[:16, :20] = 0
    for scene in ("office", "alley"):
        files = {f"input/{scene}_light1": truth / 2, f"shading/{scene}_light1_shading": mask / 2}
        files |= {f"reflectance/{scene}_albedo": truth, f"mask/{scene}_alpha": mask}
        for name, values in files.items():
            png(tmp_path / f"set/{name}.png", values)
    np.savez(tmp_path / "alley_light1.npz", albedo=predicted, shading=np.ones((40, 60)))
    summary = report()["summary"]
    albedo = [summary[f"albedo_{name}"] for name in ("mse", "lmse", "dssim")]
    assert albedo == pytest.approx([0.01299554, 0.01188114, 0.04324343], abs=1e-6)
    assert summary["shading_dssim"] == pytest.approx(0, abs=1e-6)
    assert summary["reconstruction_mse"] == pytest.approx(0.01299554 / 4, abs=1e-6)


def test_mit_intrinsic(tmp_path, report):
    r = np.random.RandomState(3)
    shading, albedo, mask = r.rand(40, 60), r.rand(40, 60), np.ones((40, 60))
    np.savez(tmp_path / "cup1.npz", shading=2 * shading + r.rand(40, 60), albedo=albedo**2)
    mask[:16, :20] = 0
    files = {"diffuse": albedo * shading, "reflectance": albedo, "shading": shading, "mask": mask}
    for name, values in files.items():
        png(tmp_path / f"set/data/cup1/{name}.png", values)
    assert report()["summary"] == pytest.approx({"grosse_lmse": 0.05775312}, abs=1e-6)


def test_dsines_normals_are_turned_and_its_holes_left_out(tmp_path, report):
    left_wall = np.full((4, 4, 3), [0.2, 0.5, 0.9])
    left_wall[0] = 0
    for kind in ("img", "normal"):
        png(tmp_path / f"set/test/000001_{kind}.png", left_wall)
    np.savez(tmp_path / "000001_img.npz", normals=np.full((2, 2, 3), [0.6, 0, 0.8]))
    assert report()["summary"]["normal_mean"] < 0.01
