"""The readers, on small files written in each data set's layout."""

import h5py
import numpy as np
import pytest
from PIL import Image

from unshade.core.errors import UnshadeError
from unshade.datasets.research import DIODE_FOCALS, HYPERSIM_COLUMNS, HYPERSIM_SPLIT, LAYOUTS
from unshade.io.writer import write_image
from unshade.metrics.normals import angles
from unshade.train.batches import open_sources
from unshade.train.settings import TrainSettings

SHAPE = 24, 32, 3


def only_sample(folder):
    (source,) = open_sources(TrainSettings(data=(folder,)))
    assert len(source) == 1
    assert np.isfinite(source.draw(0, (32, 32), np.random.default_rng(0)).image).all()
    return source.read(source.images[0])


def test_hypersim_is_tone_mapped_masked_and_kept_to_its_training_split(tmp_path, rng):
    albedo, shading = rng.uniform(0.1, 0.9, SHAPE), rng.uniform(5, 20, SHAPE)
    colour, normals, entity = albedo * shading, np.full(SHAPE, [0, 0, 2.0]), np.ones(SHAPE[:2])
    entity[0], colour[0], shading[1, 0], albedo[1, 1], normals[2] = -1, 6e4, np.inf, 0, [0, 0, -1]
    final = {"color": colour, "diffuse_reflectance": albedo, "diffuse_illumination": shading}
    parts = {"final": final, "geometry": {"normal_cam": normals, "render_entity_id": entity}}
    for scene in ("ai_001_001", "ai_001_002"):
        for part, arrays in parts.items():
            (folder := tmp_path / scene / f"images/scene_cam_00_{part}_hdf5").mkdir(parents=True)
            for kind, array in arrays.items():
                with h5py.File(folder / f"frame.0007.{kind}.hdf5", "w") as file:
                    file["dataset"] = array.astype(np.int16 if "id" in kind else np.float16)
    with pytest.raises(UnshadeError, match="to leave its test scenes out"):
        only_sample(tmp_path)
    (tmp_path / HYPERSIM_SPLIT).write_text(
        "scene_name,camera_name,frame_id,split_partition_name\r\n"
        "ai_001_001,cam_00,7,train\r\nai_001_002,cam_00,7,test\r\n",
        encoding="utf-8-sig",
    )
    sample = only_sample(tmp_path)
    assert np.percentile(sample.image[1:] @ [0.3, 0.59, 0.11], 90) == pytest.approx(
        0.8**2.2, abs=5e-3
    )
    matte = (sample.albedo * sample.shading).clip(0, 1)
    np.testing.assert_allclose(matte[2:], sample.image[2:], rtol=3e-3)
    assert np.flatnonzero(sample.mask == 0).tolist() == list(range(34))
    assert (sample.normals[1:] == [0, 0, 1]).all()


def hypersim_frames(folder, table):
    frames = folder / "ai_001_001" / "images" / "scene_cam_00_final_hdf5"
    frames.mkdir(parents=True)
    for number in range(2):
        (frames / f"frame.{number:04d}.color.hdf5").touch()
    (folder / HYPERSIM_SPLIT).write_text(table)
    return [path.name for path in LAYOUTS["hypersim"].find(folder)]


def test_hypersims_table_is_read_as_a_spreadsheet_saves_it(tmp_path):
    table = "Scene_Name; camera_name;frame_id;split_partition_name\n"
    table += "ai_001_001;cam_00;0;test\n\n AI_001_001;cam_00;1.0;Train\n"
    assert hypersim_frames(tmp_path, table) == ["frame.0001.color.hdf5"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        pytest.param("x" * 200_000, "not Hypersim's split table", id="one huge cell"),
        ("", "does not name the column scene_name"),
        (",".join(HYPERSIM_COLUMNS), "lists none of the scenes"),
        (",".join(HYPERSIM_COLUMNS) + "\nai_001_001.,cam_00,0,train", "line 2: 'ai_001_001.'"),
    ],
)
def test_a_damaged_split_table_is_named(tmp_path, table, cause):
    with pytest.raises(UnshadeError, match=cause):
        hypersim_frames(tmp_path, table)


def test_interiorverse_gets_hdr_shading_and_drops_invalid_pixels(tmp_path, rng):
    albedo, normals = rng.uniform(0.1, 0.9, SHAPE), np.full(SHAPE, [-0.3, 0, 0.4])
    mask, depth = np.ones((2, 24, 32, 1))
    mask[0], depth[1], normals[2] = 0, np.inf, np.nan
    arrays = {"im": albedo * [3, 2, 1], "albedo": albedo, "normal": normals}
    for scene in ("A_B", "C_D"):
        for kind, array in (arrays | {"mask": mask, "depth": depth}).items():
            write_image(tmp_path / f"dataset_85/{scene}/000_{kind}.exr", array.astype(np.float32))
    (tmp_path / "dataset_85/train.txt").write_text("A_B\r\n")
    sample = only_sample(tmp_path)
    assert sample.image.max() == 1
    assert (sample.mask[:3].any(), sample.mask[3:].all()) == (False, True)
    np.testing.assert_allclose(sample.shading[3:], np.full((21, 32, 3), [3, 2, 1]), rtol=1e-3)
    np.testing.assert_allclose(sample.normals[5, 5], [-0.6, 0, 0.8], atol=1e-3)


@pytest.mark.parametrize(("part", "degrees"), [("scenes_85", 85), ("dataset_120", 120)])
def test_interiorverses_normals_are_turned_for_its_own_lens(tmp_path, part, degrees):
    """Inside a sphere round the camera, whatever it turns to faces it."""
    y, x = (np.mgrid[47.5:-48:-1, -63.5:64] / 64 * np.tan(np.radians(degrees / 2))).astype("f4")
    ones = np.ones((96, 128, 3), np.float32)
    arrays = dict.fromkeys(("im", "albedo", "mask", "depth"), ones)
    for kind, array in (arrays | {"normal": np.dstack([-x, -y, ones[..., 0]])}).items():
        write_image(tmp_path / f"{part}/A_B/000_{kind}.exr", array)
    (tmp_path / "train.txt").write_text("A_B")
    (source,) = open_sources(TrainSettings(data=(tmp_path,)))
    drawn = (source.draw(0, (33, 25), np.random.default_rng(seed)) for seed in range(20))
    errors = angles(np.array([sample.normals[12, 16] for sample in drawn]), np.array([0, 0, 1]))
    assert np.percentile(errors, 75) < 2  # a few are plain crops, off centre


@pytest.mark.parametrize(("order", "signs"), [([0, 1, 2], [1, -1, -1]), ([2, 0, 1], [-1, 1, 1])])
def test_diodes_normals_come_out_in_our_axes_whatever_its_own(tmp_path, order, signs):
    normal = np.array([0.3, 0.5, 0.81]) / np.linalg.norm([0.3, 0.5, 0.81])
    y, x = np.mgrid[0.5:-0.5:24j, -0.5:0.5:32j] / np.reshape(DIODE_FOCALS[::-1], (2, 1, 1))
    stored = np.full(SHAPE, (normal * signs)[order], np.float32)
    stored[0] = 0
    arrays = {"normal": stored, "depth_mask": np.ones(SHAPE[:2])}
    arrays["depth"] = -2 / (np.dstack([x, y, -np.ones_like(x)]) @ normal)[..., None]
    for split in ("train", "val"):
        (scan := tmp_path / split / "indoors/scene_00001/scan_00002").mkdir(parents=True)
        Image.new("RGB", (32, 24), "grey").save(scan / "00001_00002_indoors_010_000.png")
        for kind, array in arrays.items():
            np.save(scan / f"00001_00002_indoors_010_000_{kind}.npy", array)
    sample = only_sample(tmp_path)
    assert (sample.albedo, sample.normals[0].any()) == (None, False)
    np.testing.assert_allclose(sample.normals[9, 9], normal, atol=1e-5)
