import contextlib
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import unshade
from unshade.core.errors import UnshadeError
from unshade.datasets.folders import image_files
from unshade.metrics.scale_invariant import lmse
from unshade.models.tensor_files import read_description, write_tensors
from unshade.nets.joint import JointLayers
from unshade.train import joint_weights
from unshade.train.batches import Batches, open_sources
from unshade.train.joint_task import JointTask, joint_losses
from unshade.train.loop import train
from unshade.train.losses import local_squared_loss, uneven_loss
from unshade.train.settings import PRESETS


@pytest.fixture(scope="module")
def settings(labelled):
    return replace(PRESETS["joint-tiny"][1], data=(labelled,), steps=80, learning_rate=4e-3)


@pytest.fixture(scope="module")
def finished(settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(folder, settings)
    return folder


@pytest.fixture
def no_export(monkeypatch):
    monkeypatch.setattr("unshade.train.joint_task.export_onnx", lambda *_: None)


def state_of(folder):
    return torch.load(folder / "checkpoint.pt", weights_only=True)


def test_training_lowers_the_loss_and_logs_curves_and_pictures(finished):
    log = EventAccumulator(str(finished / "tensorboard")).Reload()
    first, *_, last = (point.value for point in log.Scalars("loss/total"))
    assert last < first / 2
    assert log.Images("samples")[-1].width == 7 * 64


def test_a_runs_folder_is_a_model(finished, labelled):
    layers = unshade.decompose(image_files(labelled)[0], model=finished)
    assert layers.albedo.shape == (48, 64, 3)
    assert unshade.load_model(finished).checksum() != unshade.load_model().checksum()


@pytest.mark.parametrize("size", [(32, 32), (48, 160), (208, 64)])
def test_the_export_matches_torch_at_any_aspect_ratio(finished, rng, size):
    image = rng.random((*size, 3), np.float32)
    with torch.no_grad():
        expected = joint_weights.load(finished).network(
            torch.from_numpy(image).permute(2, 0, 1)[None]
        )
    albedo, shading, normals, _ = unshade.load_model(finished).predict(image)
    for ours, theirs in zip((np.log(albedo), np.log(shading), normals), expected, strict=True):
        assert np.abs(ours - theirs[0].permute(1, 2, 0).numpy()).mean() < 0.02


def test_a_killed_run_resumes_to_the_same_weights(finished, settings, tmp_path, no_export):
    command = [
        sys.executable,
        "-m",
        "unshade",
        "train",
        "joint-tiny",
        "-o",
        tmp_path,
        "--data",
        *settings.data,
    ]
    command += ["--steps", "80", "--learning-rate", "4e-3", "--checkpoint-minutes", "0"]
    with subprocess.Popen(command) as process:
        while not (tmp_path / "checkpoint.pt").exists() and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    assert 0 < state_of(tmp_path)["progress"]["step"] < 80
    train(tmp_path, settings)
    for part in ("network", "averaged"):
        torch.testing.assert_close(
            state_of(tmp_path)["parts"][part], state_of(finished)["parts"][part]
        )


def test_a_time_budget_ends_the_run_and_still_saves_the_model(settings, tmp_path, no_export):
    progress = train(tmp_path, replace(settings, steps=10**7, minutes=0.01))
    assert progress.seconds >= 0.6
    assert joint_weights.load(tmp_path).runs[0]["steps"] == progress.step < 10**7


def test_fine_tuning_starts_from_the_given_tensors(finished, settings):
    start = JointTask(replace(settings, init=finished)).network.state_dict()
    torch.testing.assert_close(start, state_of(finished)["parts"]["averaged"], atol=1e-3, rtol=1e-3)


def test_growing_adds_layers_and_changes_no_result(finished, settings):
    small, grown = (JointTask(replace(settings, init=finished, grow=g)).network for g in (0, 1))
    image = torch.rand(1, 3, 48, 64)
    assert len(grown.state_dict()) > len(small.state_dict())
    torch.testing.assert_close(grown(image), small(image))


def test_a_grown_run_resumes_without_a_second_recall(finished, settings, monkeypatch):
    later, shares = replace(settings, init=finished, grow=True, recall=0.5), []
    monkeypatch.setattr(joint_weights.JointWeights, "recall", lambda _, share: shares.append(share))
    saved = JointTask(later).network.state_dict()
    JointTask.resumed(later, saved).network.load_state_dict(saved)
    assert shares == [0.5, 0]


def test_the_first_releases_network_still_loads_resumes_and_grows(
    settings, tmp_path, monkeypatch, no_export
):
    with monkeypatch.context() as earlier:
        smaller = replace(joint_weights.TINY, full_width=0)
        earlier.setattr(joint_weights, "TINY", smaller)
        train(tmp_path, replace(settings, steps=3))
    assert train(tmp_path, replace(settings, steps=5)).step == 5

    path = tmp_path / joint_weights.TENSORS_NAME
    description = read_description(path, "joint")
    for later in ("encoder_depths", "decoder_depths", "full_width"):
        del description["shape"][later]
    write_tensors(path, load_file(path), description)
    old, grown = (JointTask(replace(settings, init=path, grow=g)).network for g in (0, 1))
    image = torch.rand(1, 3, 48, 64)
    assert old.refiner is None
    assert grown.refiner is not None
    torch.testing.assert_close(grown(image), old(image))


def test_earlier_backbone_blocks_learn_more_slowly(settings):
    task = JointTask(replace(settings, taper=0.5, backbone_rate=0.1))
    groups = task.optimisers()[1].param_groups
    rates = {id(weight): group["lr"] for group in groups for weight in group["params"]}
    blocks = task.network.backbone.blocks
    assert [rates[id(block.qkv.weight)] for block in blocks] == pytest.approx([2e-4, 4e-4])


def test_the_local_loss_is_the_root_of_lmse_and_forgives_slow_changes():
    truth = torch.rand(1, 3, 120, 160, generator=torch.Generator().manual_seed(0)) / 2 + 0.25
    mask, noisy = torch.ones(1, 1, 120, 160), truth + 0.1 * torch.randn_like(truth)
    expected = lmse(*(x[0].permute(1, 2, 0).numpy() for x in (noisy, truth, mask.expand_as(truth))))
    assert local_squared_loss(noisy, truth, mask) + 0.01 == pytest.approx(expected**0.5, rel=0.03)
    assert local_squared_loss(truth * torch.linspace(1, 2, 160), truth, mask) < 0.01
    assert local_squared_loss(*[torch.ones(1, channels, 32, 352) for channels in (3, 3, 1)]) < 0.01


def test_a_material_may_be_off_as_a_whole_but_not_in_part():
    materials = torch.ones(1, 1, 8, 8, dtype=torch.long)
    materials[..., 4:] = 2
    by_material = materials.float().expand(1, 3, 8, 8)
    assert uneven_loss(by_material, materials) == 0
    assert uneven_loss(by_material.mT, materials) == 0.5
    assert uneven_loss(by_material.mT, 0 * materials) == 0


def test_a_run_is_not_resumed_as_another(finished, settings, normals_only):
    with pytest.raises(UnshadeError, match="was begun with --data"):
        train(finished, replace(settings, data=(normals_only,)))
    with pytest.raises(UnshadeError, match="with --no-grow --tuned-blocks 6 --taper 1;"):
        train(finished, replace(settings, tuned_blocks=1, taper=0.5, grow=True))


def test_the_rate_ends_at_the_final_share(settings, tmp_path, no_export):
    train(tmp_path, replace(settings, steps=20, final_rate=0.5))
    log = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert log.Scalars("rate_share")[-1].value == pytest.approx(0.5, abs=0.04)


def test_a_diverging_run_stops_without_exporting(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(
        JointTask, "losses", lambda _, net, batch: {"x": net(batch["image"])[0].mean() * np.nan}
    )
    with pytest.raises(UnshadeError, match="no longer finite"):
        train(tmp_path, settings)
    assert not list(tmp_path.glob("joint.*"))


@pytest.mark.parametrize(("shares", "expected"), [((3, 1), 3), ((1, 1), 2), ((9, 1), 3.6)])
def test_batches_hold_each_sets_share(settings, normals_only, shares, expected):
    mixed = replace(settings, data=(*settings.data, normals_only), shares=shares)
    batches = Batches(open_sources(mixed), mixed)
    counts = [int(batches[step]["albedo_mask"].amax((1, 2, 3)).sum()) for step in range(30)]
    assert max(abs(count - expected) for count in counts) < 1
    assert np.mean(counts) == pytest.approx(expected, abs=0.06)


def test_two_processes_split_the_batch_of_one(settings):
    sources = open_sources(settings)
    whole = Batches(sources, settings)[5]["image"]
    for rank in (0, 1):
        assert torch.equal(Batches(sources, settings, rank, 2)[5]["image"], whole[rank::2])


def test_true_layers_cost_nothing_and_a_traded_gain_next_to_nothing(settings):
    batch = Batches(open_sources(settings), settings)[0]
    traded = JointLayers(batch["albedo"].log() - 1, batch["shading"].log() + 1, batch["normals"])
    losses = {name: float(term) for name, term in joint_losses(traded, batch).items()}
    assert losses.pop("albedo_level") == pytest.approx(0.05, abs=1e-3)
    assert max(losses.values()) < 0.011


def test_missing_labels_teach_nothing(settings, normals_only):
    partial = replace(settings, data=(normals_only,))
    batch = Batches(open_sources(partial), partial)[0]
    losses = joint_losses(JointLayers(*torch.randn(3, 4, 3, 48, 64)), batch)
    assert {name for name, term in losses.items() if abs(term) > 1e-7} == {
        "product",
        "normals",
        "normal_edges",
    }


def test_mirrored_samples_keep_their_normals_true(settings):
    (source,) = open_sources(settings)
    for seed in range(8):  # every ball bulges towards the viewer
        normals = source.draw(0, (64, 48), np.random.default_rng(seed)).normals
        assert normals[24, 0, 0] < 0 < normals[24, -1, 0]


def test_a_model_without_a_checkpoint_is_not_trained_over(finished, settings, tmp_path):
    shutil.copy(finished / "joint.safetensors", tmp_path)
    with pytest.raises(UnshadeError, match="already holds joint"):
        train(tmp_path, settings)


def test_a_workers_error_is_one_line_that_names_the_file(settings, normals_only, tmp_path):
    sparing = replace(settings, data=(normals_only,), batch=1, workers=1)
    first = Batches(open_sources(sparing), sparing)[0]["image"]
    for mask in normals_only.glob("*_mask.png"):  # break one that the first batch does not use
        whole = mask.read_bytes()
        Image.new("L", (64, 48), 1).save(mask)
        with contextlib.suppress(UnshadeError):
            if torch.equal(Batches(open_sources(sparing), sparing)[0]["image"], first):
                break
        mask.write_bytes(whole)
    with pytest.raises(UnshadeError, match=r"^\S+_mask.png: has no white pixel[^\n]*$"):
        train(tmp_path / "run", sparing)
