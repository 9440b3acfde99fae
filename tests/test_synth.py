import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from unshade.cli.main import main
from unshade.core.colour import decode_srgb
from unshade.core.errors import UnshadeError
from unshade.core.geometry import normalise
from unshade.datasets.camera import defocus
from unshade.datasets.dapple import dapple
from unshade.datasets.folders import image_files, read_sample
from unshade.datasets.renders import Renders, _limit_to_knowable, view_files
from unshade.datasets.textures import TextureAtlas
from unshade.datasets.views import LAMPS, SKY, SUN, Surface, View
from unshade.io.writer import write_image
from unshade.metrics.normals import angles
from unshade.synth.assets import Assets
from unshade.synth.mesh import face_cross
from unshade.synth.model_files import ModelFile
from unshade.synth.relief import Relief, Scan, choose_relief
from unshade.synth.scenes import SCENE_KINDS
from unshade.synth.shapes import blob, box, rounded_box, tube
from unshade.synth.stage import Camera, Lamp, Portal, Stage

FURNITURE = Path("/usr/share/sweethome3d/furniture")
SMALL = ["--size", "64", "48", "--views", "2", "--kinds", *SCENE_KINDS]


@pytest.fixture(autouse=True)
def mesh_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp()))


@pytest.fixture
def stage(rng):
    return Stage(rng, Assets([]))


@pytest.fixture
def render(renderer):
    from unshade.synth.render import render_view
    from unshade.synth.tracer import Tracer

    def render(stage, position, target, angle=30):
        camera = Camera(np.array(position, float), np.array(target, float), angle)
        return render_view(stage, Tracer(stage), camera, (64, 64), 32)

    return render


@pytest.fixture(scope="module")
def views(renderer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    assert main(["synth", "-o", str(folder), "--scenes", "6", *SMALL]) == 0
    return folder


def test_workers_render_the_views_that_one_process_does(views, tmp_path):
    assert main(["synth", "-o", str(tmp_path), "--scenes", "2", "--workers", "2", *SMALL]) == 0
    assert len(view_files(tmp_path)) == 4
    for path in view_files(tmp_path):
        ours, usual = View.load(path), View.load(views / path.name)
        np.testing.assert_array_equal(ours.materials, usual.materials)
        np.testing.assert_allclose(ours.light, usual.light, atol=0.02, rtol=0.02)


def test_cuda_without_a_gpu_is_refused_before_anything_is_written(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("drjit.has_backend", lambda _: False)
    assert main(["synth", "-o", str(tmp_path), "--device", "cuda", *SMALL]) == 1
    assert "cuda needs an NVIDIA GPU" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_pixel_keeps_its_two_commonest_materials(renderer):
    from unshade.synth.backend import mi
    from unshade.synth.pixels import Pixels

    met = [7, 7, 7, 7, 7, 7, 7, 7, 9, 2, 2, 5, 2, 5, 2, 1]
    main, second, is_main = Pixels(1, 2, 8).two_commonest(mi.UInt32(met))
    assert (list(main), list(second)) == ([7, 2], [7, 5])
    assert list(is_main) == [material in (7, 2) for material in met]


def test_a_ball_follows_lamberts_law_in_our_axes(stage, render):
    stage.add(stage.material(Surface.OBJECT), blob(stage.rng, (2, 2, 2), 2, 0))
    stage.sun_direction = (0.6, 0.48, 0.64)
    view = render(stage, (0, 0, 100), (0, 0, 0), np.degrees(0.02))
    y, x = np.mgrid[63:-63:64j, -63:63:64j] / 64
    inside = x * x + y * y < 0.8
    true = np.stack([x, y, np.sqrt(np.abs(1 - x * x - y * y))], -1)[inside]
    assert angles(view.normals[inside], true).mean() < 1.5
    assert (
        np.abs(view.light[SUN][inside][:, 0] - (true @ stage.sun_direction).clip(0)).mean() < 0.02
    )
    assert view.light[SKY][inside].mean() == pytest.approx(1, abs=0.03)
    assert view.depth[32, 32] == pytest.approx(99, abs=0.1)
    assert view.depth[0, 0] == 0


@pytest.mark.parametrize(
    ("seen_from", "mirrored"),
    [((0, 0, 50), 1), ((0, 0, -50), -1), ((50, 0, 0), -1), ((0, 50, 0.01), 1)],
)
def test_bumps_tilt_the_normals_and_the_light_alike(stage, render, seen_from, mirrored):
    index = stage.material(Surface.PAINT)
    relief = Relief(np.full((256, 256, 2), [0.3, -0.2]), 1)
    stage.materials[index] = replace(stage.materials[index], relief=relief)
    stage.add(index, box((-9, 9), (-9, 9), (-9, 9)))
    sun = stage.sun_direction = normalise(np.array(seen_from) / 50 + 0.4)
    view = render(stage, seen_from, (0, 0, 0), 4)
    normal = view.normals[32, 32] / 127
    np.testing.assert_allclose(normal, [0.282 * mirrored, 0.188, 0.941], atol=0.01)
    in_world = normal @ Camera(np.array(seen_from, float), np.zeros(3), 4).axes()
    assert view.light[SUN].mean(dtype=np.float32) == pytest.approx(in_world @ sun, abs=0.02)


@pytest.mark.parametrize(
    "names",
    [
        ("Bricks1.albedo.png", "Bricks1.normal.png"),
        ("Bricks1_1K-PNG_Color.png", "Bricks1_1K-PNG_NormalGL.png"),
        ("wall_Base_Color.png", "wall_Normal.png"),
        ("red_brick_diff_1k.png", "red_brick_nor_gl_1k.png"),
    ],
)
def test_a_scan_is_a_base_colour_with_an_opengl_normal_map(tmp_path, rng, names):
    normals = np.full((8, 8, 3), 128, np.uint8)
    normals[:4, :, 1] = 200  # the upper half faces up
    for name in (
        *names,
        "dx_color.png",
        "dx_NormalDX.png",
        "dx_normal_dx.png",
        "lonely.normal.png",
    ):
        write_image(tmp_path / name, normals)
    scans = Assets([tmp_path]).scans
    assert scans == [Scan(*(tmp_path / name for name in names))]
    relief = next(filter(None, (choose_relief(rng, Surface.WALL, scans) for _ in range(200))))
    assert relief.tilt[0, 0, 1] < 0 < relief.tilt[-1, 0, 1]


@pytest.mark.parametrize(
    ("mesh", "area"),
    [
        (rounded_box((0, 1), (0, 2), (0, 3), 1e-3), 22),
        (rounded_box((0, 2), (0, 2), (0, 2), 5), 4 * np.pi),
        (tube([(0, 0, 0), (1, 0, 0), (3, 0, 0)], 0.1), 0.6 * np.pi),
    ],
)
def test_a_shape_is_whole_and_its_normals_follow_its_faces(mesh, area):
    cross = face_cross(mesh.corners)
    areas = np.linalg.norm(cross, axis=1) / 2
    assert areas.sum() == pytest.approx(area, rel=0.07)
    assert np.abs((mesh.normals.mean(1) * cross).sum(1)).sum() / 2 > 0.85 * areas.sum()


@pytest.mark.parametrize("kind", SCENE_KINDS)
def test_any_seed_builds_a_finite_scene_with_a_camera(kind):
    for seed in range(6):
        stage = Stage(np.random.default_rng(seed), Assets([]))
        SCENE_KINDS[kind](stage)
        assert all(np.isfinite(mesh.corners + mesh.normals).all() for mesh, _ in stage.meshes)
        np.testing.assert_allclose(np.linalg.det(stage.propose_camera().axes()), 1)


def test_a_lamp_falls_off_with_the_square_of_distance(stage, render):
    stage.add(stage.material(Surface.WALL), box((-9, 9), (-9, 9), (-1, 0)))
    stage.lamps = [Lamp((0, 0, 2), (4, 4, 4)), Lamp((0, 0, 4), (8, 4, 0))]
    light = render(stage, (0, 0, 5), (0, 0, 0), 4).light[LAMPS].mean((0, 1), dtype=np.float32)
    np.testing.assert_allclose(light, [1.5, 1.25, 1], rtol=0.04)


def test_sampling_a_window_changes_the_noise_but_not_the_light(stage, render):
    grey = stage.material(Surface.WALL, np.full(3, 0.6))
    whole, thin = (-1, 1), [(-1, -0.99), (0.99, 1)]
    stage.add(grey, *(box(x, whole, whole) for x in thin), *(box(whole, y, whole) for y in thin))
    stage.add(grey, box(whole, whole, thin[0]), box(whole, (-1, 0), thin[1]))
    by_chance = render(stage, (0, 0, 0.9), (0, 0, -1), 70).light[SKY].mean(dtype=np.float32)
    stage.shell, stage.portals = (
        np.array([[-1] * 3, [1] * 3]),
        [Portal((-1, 0, 1), (2, 0, 0), (0, 1, 0))],
    )
    sampled = render(stage, (0, 0, 0.9), (0, 0, -1), 70).light[SKY].mean(dtype=np.float32)
    assert by_chance > 0.1
    assert sampled == pytest.approx(by_chance, rel=0.05)


def test_one_kernel_reads_tables_of_any_length(renderer):
    from unshade.synth.backend import dr, mi
    from unshade.synth.table import Table

    tables = [Table(np.ones((rows, 4)), 4) for rows in range(1, 200, 7)]
    with dr.kernel_history() as launches:
        for table in tables:
            dr.eval(table[dr.opaque(mi.UInt32, 0, 16)])
    assert len({launch.hash for launch in launches} - {None}) == 1


def test_a_stopped_run_resumes_to_the_same_views(views, tmp_path):
    main(["synth", "-o", str(tmp_path), "--scenes", "2", *SMALL])
    finished, *_, last = view_files(tmp_path)
    last.unlink()
    written = finished.stat().st_mtime_ns
    main(["synth", "-o", str(tmp_path), "--scenes", "6", *SMALL])
    assert finished.stat().st_mtime_ns == written
    assert len(view_files(tmp_path)) == 12
    for ours, theirs in zip(view_files(tmp_path), view_files(views), strict=True):
        np.testing.assert_array_equal(View.load(ours).light, View.load(theirs).light)


def test_a_folder_is_not_resumed_with_other_settings(views, capsys):
    assert main(["synth", "-o", str(views), "--seed", "7", *SMALL]) == 1
    assert "seed 0" in capsys.readouterr().err


def test_every_draw_is_new_and_its_labels_rebuild_it(views, rng):
    renders = Renders(view_files(views), TextureAtlas())
    samples = [renders.draw(index % 12, (64, 48), rng) for index in range(24)]
    errors = [
        np.abs(np.minimum(s.albedo * s.shading, 1) - s.image).mean() / s.image.mean()
        for s in samples
    ]
    assert np.median(errors) < 0.08
    assert np.abs(samples[0].albedo - samples[12].albedo).mean() > 0.01
    assert all(
        s.albedo.min() > 0 and s.albedo.max() < 1 and np.isfinite(s.shading).all() for s in samples
    )


def test_dimming_a_blown_label_changes_nothing_that_the_photo_shows(rng):
    albedo = rng.uniform(0.01, 0.95, (40, 40, 3)).astype(np.float32)
    shading = np.exp(rng.normal(1, 1.5, (40, 40, 1)) + rng.normal(0, 0.3, (40, 40, 3)))
    before, outside = albedo * shading, rng.random((40, 40)) < 0.5
    _limit_to_knowable(albedo, shading, outside)
    np.testing.assert_allclose(np.minimum(albedo * shading, 1), np.minimum(before, 1), rtol=1e-4)
    assert (albedo * shading)[outside].max() == pytest.approx(1)
    assert (albedo * shading)[~outside].mean() < 0.7 * before[~outside].mean()


def test_defocus_spares_what_is_near(rng):
    layer, depth = rng.random((200, 200, 3), np.float32), np.full((200, 200), 9, np.float32)
    depth[:, :80] = 1
    (blurred,) = defocus([layer], depth, rng)
    np.testing.assert_array_equal(blurred[:, :80], layer[:, :80])
    assert blurred[:, 80:].std() < layer.std() / 2


def test_dappling_only_takes_light_away(views, rng):
    shares = np.array([dapple(View.load(path), rng) for path in view_files(views)])
    assert 0.04 < shares.min() < 0.5
    assert shares.max() == pytest.approx(1, abs=1e-4)


def test_examples_are_written_in_the_sample_layout(views, tmp_path):
    main(["synth", "-o", str(views), "--scenes", "6", "--examples", str(tmp_path), *SMALL])
    assert [read_sample(image).shading.shape for image in image_files(tmp_path)] == [
        (48, 64, 3)
    ] * 12


def test_a_texture_shows_its_texels_near_and_its_mean_far_off():
    atlas = TextureAtlas()
    v, u = np.mgrid[0:255, 0:255].astype(np.float32) / 255
    texture = np.full(u.shape, 7)
    left, top, _ = atlas.places[7 * 6].astype(int)
    tile = decode_srgb(atlas.pixels[top : top + 255, left : left + 255])
    near, far = (atlas.look_up(texture, u + 3, v - 2, np.full_like(u, size)) for size in (1e-4, 1))
    np.testing.assert_allclose(near, tile, atol=0.02)
    assert far.std((0, 1)).sum() < near.std((0, 1)).sum()
    np.testing.assert_allclose(far.mean((0, 1)), atlas.means[7], atol=0.1)


def test_library_models_take_their_catalogue_size_and_test_scenes_stay_out(tmp_path, rng):
    entry = "name#{0}=Desk\r\ncategory#{0}=Office\r\nmodel#{0}=/a/a.obj\r\ncreator#{0}={1}\r\n"
    entry += "width#{0}=120\r\nheight#{0}=75\r\ndepth#{0}=60\r\n"
    with zipfile.ZipFile(tmp_path / "desks.sh3f", "w") as library:
        library.writestr(
            "PluginFurnitureCatalog.properties",
            entry.format(1, "A") + entry.format(2, "Jay-Artist & B"),
        )
        library.writestr("a/a.obj", trimesh.creation.box().export(file_type="obj"))
    assets = Assets([tmp_path])
    assert len(assets.by_use["furniture"]) == 1
    np.testing.assert_allclose(assets.pick(rng, "furniture").size, [1.2, 0.75, 0.6], atol=1e-5)


@pytest.mark.parametrize("name", ["broken.glb", "broken.gltf", "broken.sh3f", "broken.hdr"])
def test_a_broken_asset_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"not a model at all")
    with pytest.raises(UnshadeError, match=name):
        Assets([tmp_path])


@pytest.mark.skipif(not FURNITURE.is_dir(), reason="needs the sweethome3d-furniture package")
def test_debians_furniture_fills_a_room(rng):
    bare, furnished = Stage(rng, Assets([])), Stage(np.random.default_rng(0), Assets([FURNITURE]))
    for stage in (bare, furnished):
        SCENE_KINDS["room"](stage)
    triangles = [sum(len(mesh.corners) for mesh, _ in stage.meshes) for stage in (bare, furnished)]
    assert triangles[1] > triangles[0] + 20_000


def test_one_model_file_serves_two_sizes(tmp_path):
    with zipfile.ZipFile(tmp_path / "boxes.sh3f", "w") as library:
        library.writestr("box.obj", trimesh.creation.box().export(file_type="obj"))
    for side in (1.0, 2.5):
        (part,) = ModelFile(tmp_path / "boxes.sh3f", "box.obj", (side,) * 3).load()
        assert part.mesh.corners.max() == side


@pytest.mark.parametrize(
    ("factor", "texel", "mode", "colours"),
    [
        (None, None, None, [(1, 1, 1)]),
        ((1, 0.2, 0, 1), (188, 188, 188, 255), None, [(0.5, 0.1, 0)]),
        ((1, 1, 1, 0.1), (255, 188, 0, 0), None, [(1, 0.5, 0)]),
        ((1, 1, 1, 0.1), None, "BLEND", []),
        (None, (255, 188, 0, 0), "MASK", []),
    ],
)
def test_a_gltf_material_means_what_the_standard_says(tmp_path, factor, texel, mode, colours):
    material = trimesh.visual.material.PBRMaterial(
        baseColorFactor=factor,
        baseColorTexture=texel and Image.new("RGBA", (2, 2), texel),
        alphaMode=mode,
        roughnessFactor=0.5,
    )
    model = trimesh.creation.box()
    model.visual = trimesh.visual.TextureVisuals(np.zeros((8, 2)), material)
    model.export(tmp_path / "box.glb")
    parts = ModelFile(tmp_path / "box.glb").load()
    np.testing.assert_allclose([part.colour for part in parts], colours, atol=0.005)


def test_only_panoramas_count_as_skies(tmp_path):
    for name, shape in (("sky.exr", (4, 8, 3)), ("normal_map.exr", (4, 4, 3))):
        write_image(tmp_path / name, np.ones(shape, np.float32))
    (tmp_path / "._sky.exr").write_bytes(b"a Mac's notes on the file")
    assert Assets([tmp_path]).skies == [tmp_path / "sky.exr"]


@pytest.mark.parametrize("moving", ["light", "camera"])
def test_a_shot_changes_only_what_moves(renderer, tmp_path, moving):
    options = ["--scenes", "1", "--views", "3", "--size", "64", "48", "--moving", moving]
    assert (
        main(["synth", "-o", f"{tmp_path}/views", "--examples", f"{tmp_path}/out", *options]) == 0
    )
    first, _, last = map(read_sample, image_files(tmp_path / "out" / "000000-room"))
    assert np.abs(first.image - last.image).mean() > 0.01
    assert np.array_equal(first.albedo, last.albedo) == (moving == "light")
    assert (tmp_path / "views" / "000000-room.cameras.json").exists() == (moving == "camera")
