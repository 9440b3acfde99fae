"""The small base's two runs, the ControlNet on it, and the packaged result."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from conftest import files_in, with_hub
from diffusers import DDIMScheduler

import unshade
from unshade.metrics.normals import angles
from unshade.models.diffusers_layout import save_base
from unshade.models.options import PACKAGED
from unshade.models.released import read_note
from unshade.train.loop import train
from unshade.train.optimisers import KernelMuon
from unshade.train.settings import PRESETS


def test_muon_moves_a_kernel_as_it_moves_that_matrix():
    torch.manual_seed(0)
    kernel = torch.randn(4, 3, 3, 3, requires_grad=True)
    matrix, start = kernel.detach().flatten(1).clone().requires_grad_(), kernel.detach().clone()
    for weight in (kernel, matrix):
        optimiser = KernelMuon([weight], 0.1)
        for _ in range(3):
            weight.sin().sum().backward()
            optimiser.step()
            optimiser.zero_grad()
    torch.testing.assert_close(kernel.flatten(1), matrix)
    assert (kernel - start).abs().mean() > 0.01


@pytest.mark.usefixtures("own_precision")
def test_three_runs_make_a_folder_that_stands_alone(labelled, example, tmp_path, pixels):
    def run(preset, name, **settings):
        quick = {"steps": 2, "batch": 3, "warmup": 1, "size": (64, 64), "data": (labelled,)}
        with_hub(train, tmp_path / name, replace(PRESETS[preset][1], **quick | settings))
        return tmp_path / name

    autoencoder = run("small-autoencoder", "first", data=(labelled, example.parent))
    base = run("small-base", "third/base", init=autoencoder)
    assert DDIMScheduler.from_pretrained(base, subfolder="scheduler").alphas_cumprod[-1] == 0
    early = run("diffusion-small", "third", base=str(base))
    moved = shutil.move(run("diffusion-small", "fourth", init=early), tmp_path / "moved")
    for wrong, cause in (
        ({}, "with --base"),
        ({"init": base}, "no ControlNet"),
        ({"init": early, "schedule": "plain"}, "schedule"),
    ):
        with pytest.raises(unshade.UnshadeError, match=cause):
            run("diffusion-small", "wrong", **wrong)
    for folder in (autoencoder, early):
        shutil.rmtree(folder)
    assert len(read_note(moved)["runs"]) == len(read_note(moved / "base")["runs"]) == 2
    assert not any(str(tmp_path) in path.read_text() for path in moved.rglob("*.json"))
    model = unshade.load_model(moved, preset="fast")
    assert model.working_size(3000, 4000) == (128, 128)
    assert np.isfinite(unshade.decompose(pixels, model).albedo).all()


def test_a_failed_export_leaves_the_earlier_base_whole(tmp_path):
    save_base({"scheduler": DDIMScheduler(beta_end=0.02)}, tmp_path, [])
    failing = SimpleNamespace(save_pretrained=lambda folder: (folder / "absent").read_bytes())
    with pytest.raises(FileNotFoundError):
        save_base({"scheduler": DDIMScheduler(beta_end=0.03), "vae": failing}, tmp_path, [])
    assert files_in(tmp_path) == ["scheduler/scheduler_config.json", "unshade.json"]
    assert DDIMScheduler.from_pretrained(tmp_path, subfolder="scheduler").config.beta_end == 0.02


def test_the_packaged_model_agrees_with_the_default_one(example):
    files = [path for path in (PACKAGED / "diffusion-small").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 20e6
    assert read_note(PACKAGED / "diffusion-small")["resolution"] == 512
    model = with_hub(unshade.load_model, "diffusion-small", steps=4, samples=2, resolution=256)
    ours, usual = unshade.decompose(example, model), unshade.decompose(example)
    assert angles(ours.normals, usual.normals).mean() < 22
    assert np.corrcoef(ours.albedo.ravel(), usual.albedo.ravel())[0, 1] > 0.7
    assert ours.uncertainty.mean() > 0.005
