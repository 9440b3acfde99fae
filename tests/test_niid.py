"""NIID-Net: its losses, its stages and the packaged model."""

from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
import torch.nn.functional as F
from conftest import with_hub

import unshade
from unshade.cli.main import main
from unshade.io.photo import read_photo
from unshade.metrics.normals import angles
from unshade.models import niid_weights
from unshade.models.options import NIID_NAME, PACKAGED
from unshade.nets.niid import NiidLayers, NiidNet
from unshade.train.loop import train
from unshade.train.niid_losses import normal_losses, reflectance_losses, shading_losses
from unshade.train.niid_task import TINY
from unshade.train.settings import PRESETS

ZERO, MASK = torch.zeros(1, 3, 8, 8), torch.ones(1, 1, 8, 8)
FACING = ZERO + torch.tensor([0, 0, 1.0]).view(3, 1, 1)


def values(terms):
    return pytest.approx([float(term) for term in terms.values()], abs=1e-5)


def spike(value):
    layer = ZERO.clone()
    layer[..., 3, 3] = value
    return layer


def test_the_reflectance_loss_has_the_supplements_weights():
    assert values(reflectance_losses(ZERO + 0.1, ZERO, MASK, 0)) == [0.1, 0, 0]
    # One pixel in 64, with four steps round it that count half. Stride 4 passes it by.
    assert values(reflectance_losses(spike(0.64), ZERO, MASK, 0)) == [0.01, 9 * 0.02, 9 * 0.01]
    unlike = reflectance_losses(ZERO, spike(0.64), MASK, 0)
    assert unlike["consistency"] == 0


def test_masked_pixels_cost_nothing():
    mask = MASK - spike(1)[:, :1]
    assert values(reflectance_losses(spike(9), ZERO, mask, 0)) == [0, 0, 0]
    assert values(normal_losses(spike(9), ZERO, mask)) == [0, 0]


def test_the_shading_loss_has_the_supplements_weights():
    layers = NiidLayers(ZERO, spike(0.64)[:, :1], FACING, FACING)
    # Of the 16 whole windows, the spike is in the middle of one, and under taps worth 14 in others.
    assert values(shading_losses(layers, ZERO, MASK, False)) == [0.01, 9 * 0.04 * 30, -3 * 0.1]


def test_the_light_may_change_where_the_normals_do_but_not_in_the_warm_up():
    normals, lighting = FACING.clone(), FACING.clone()
    normals[:, 0, :, 4:], lighting[..., 4:] = 1, 2 * lighting[..., 4:]
    layers = NiidLayers(ZERO, ZERO[:, :1], F.normalize(normals), lighting)
    layers = NiidLayers(*(F.pad(layer, (8,) * 4, "replicate") for layer in layers))
    later, warming = (
        shading_losses(layers, layers.reflectance, torch.ones(1, 1, 24, 24), warm)["lighting"] + 0.3
        for warm in (False, True)
    )
    assert warming == pytest.approx(3 / 23 / 2, abs=1e-5)
    assert later < warming / 4


@torch.no_grad()
def test_shading_is_the_normal_dotted_with_the_lighting():
    torch.manual_seed(0)
    layers = NiidNet(TINY)(torch.rand(2, 3, 32, 48))
    dotted = torch.einsum("bchw,bchw->bhw", layers.normals, layers.lighting)
    torch.testing.assert_close(layers.shading[:, 0], dotted.clamp_min(0))
    torch.testing.assert_close(layers.normals.norm(dim=1), torch.ones(2, 32, 48))


@pytest.mark.usefixtures("own_precision")
def test_each_stage_changes_its_own_parts_alone(labelled, normals_only, tmp_path, pixels):
    quick = {"data": (labelled,), "steps": 3, "batch": 2, "warmup": 1, "size": (64, 48)}
    init, before, changed = None, {}, {}
    for stage in ("normals", "warm-up", "shading", "reflectance", "whole"):
        settings = replace(PRESETS[f"niid-{stage}"][1], network="tiny", init=init, **quick)
        train(init := tmp_path / stage, settings)
        after = safetensors.torch.load_file(init / NIID_NAME)
        changed[stage] = {k.partition(".")[0] for k in before if not before[k].equal(after[k])}
        before = after
    assert changed["warm-up"] == changed["whole"] == {"encoder", "reflectance", "lighting"}
    assert (changed["shading"], changed["reflectance"]) == (
        {"encoder", "lighting"},
        {"reflectance"},
    )
    assert before["lighting.ups.0.first.1.running_mean"].any()
    assert np.isfinite(unshade.decompose(pixels, init).albedo).all()
    with pytest.raises(unshade.UnshadeError, match="only normals"):
        unshade.load_model(tmp_path / "normals")
    with pytest.raises(unshade.UnshadeError, match="has albedo labels"):
        train(tmp_path / "first", replace(settings, data=(normals_only,)))
    with pytest.raises(unshade.UnshadeError, match="--init"):
        train(tmp_path / "first", replace(settings, init=None))


def test_the_packaged_model_agrees_with_the_default_one(example):
    assert (PACKAGED / NIID_NAME).stat().st_size <= 20e6
    ours, usual = (
        unshade.decompose(example, with_hub(unshade.load_model, n)) for n in ("niid", "joint")
    )
    assert angles(ours.normals, usual.normals).mean() < 15
    _, albedo, photo = np.corrcoef([x.ravel() for x in (usual.albedo, ours.albedo, ours.image)])[0]
    assert albedo > max(0.75, photo)


def test_the_light_colour_goes_to_the_shading_unless_it_is_kept_grey(example, tmp_path):
    photo, model = read_photo(example).linear, with_hub(unshade.load_model, "niid", resolution=256)
    plain, warm = (
        np.median(unshade.decompose(image, model, linear=True).shading, axis=(0, 1))
        for image in (photo, photo * [1, 0.75, 0.5])
    )
    assert warm[2] / warm[0] < 0.9 * plain[2] / plain[0]
    command = ["decompose", str(example), "-o", str(tmp_path), "--format", "npz", "--model", "niid"]
    assert main([*command, "--gray-shading", "--resolution", "64"]) == 0
    assert np.ptp(unshade.load(tmp_path / "room.npz").shading, axis=2).max() < 1e-4


def test_another_file_under_the_backbones_name_is_refused(tmp_path, monkeypatch):
    safetensors.torch.save_file({"other": ZERO}, other := tmp_path / "other")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: str(other))
    with pytest.raises(unshade.UnshadeError, match="other: not the facebook/dinov2-small that"):
        niid_weights.load(PACKAGED / NIID_NAME)


def test_an_option_of_another_model_is_refused():
    with pytest.raises(unshade.UnshadeError, match="steps is an option of diffusion"):
        unshade.load_model("niid", steps=2)
    with pytest.raises(unshade.UnshadeError, match="gray_shading is an option of niid, not"):
        unshade.load_model(gray_shading=True)
