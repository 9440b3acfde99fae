import os
import shutil
import socket
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch

import unshade
from unshade.models.released import TENSORS, load_control
from unshade.train.batches import Batches, open_sources
from unshade.train.diffusion_task import DiffusionTask
from unshade.train.loop import train
from unshade.train.settings import PRESETS

SMALL = {"steps": 2, "batch": 4, "warmup": 1, "learning_rate": 1e-3, "stochastic_depth": 0}


pytestmark = pytest.mark.usefixtures("own_precision")


@pytest.fixture(scope="module")
def settings(labelled, narrow_base):
    given = {"data": (labelled,), "base": narrow_base, "size": (64, 64), "precision": "no"}
    return replace(PRESETS["paper"][1], **given, **SMALL)


def test_batches_are_balanced_across_layers_from_the_sets_that_have_them(settings, normals_only):
    mixed = replace(settings, data=(*settings.data, normals_only))
    batches, layers = Batches(open_sources(mixed), mixed), []
    for batch in map(batches.__getitem__, range(6)):
        layers += batch["layer"].tolist()
        assert batch["albedo_mask"][batch["layer"] < 2].amax((1, 2, 3)).all()
    assert Counter(layers) == {0: 8, 1: 8, 2: 8}
    with pytest.raises(unshade.UnshadeError, match="no folder in data has albedo labels"):
        Batches(open_sources(mixed)[1:], settings)


def test_the_loss_is_zero_for_the_velocity_of_equation_6(settings, monkeypatch):
    task, batch = DiffusionTask(settings), Batches(open_sources(settings), settings)[0]
    clean = task._targets(batch)[1]

    def oracle(network, batch, noisy, time):
        signal = task.scheduler.alphas_cumprod[time].view(-1, 1, 1, 1)
        noise = (noisy - signal.sqrt() * clean) / (1 - signal).sqrt()
        return signal.sqrt() * noise - (1 - signal).sqrt() * clean

    assert sum(task.losses(task.network, batch).values()) > 0.01
    monkeypatch.setattr(task, "_velocity", oracle)
    assert sum(task.losses(task.network, batch).values()) < 1e-8


def test_steps_on_one_batch_lower_its_loss_and_reach_the_encoder(settings):
    task, batch = DiffusionTask(settings), Batches(open_sources(settings), settings)[0]
    (optimiser,), losses = task.optimisers(), []
    for _ in range(6):
        optimiser.zero_grad()
        losses.append(sum(task.losses(task.network, batch).values()))
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < 0.9 * losses[0]
    assert task.control.encoder.encoder.conv_in.weight.grad.any()
    assert all(parameter.grad is None for parameter in task.unet.parameters())


def test_an_ablation_becomes_a_model_and_can_go_on(settings, tmp_path, pixels):
    ablations = {"encoder": "original", "schedule": "plain", "layers": ("shading", "albedo")}
    train(tmp_path, replace(settings, **ablations))
    model = unshade.load_model(tmp_path, preset="fast", resolution=64, precision="fp32")
    assert model.scheduler.alphas_cumprod[-1] > 0
    assert list(model.draw(np.ones((64, 64, 3), np.float32))) == ["albedo", "shading"]
    assert np.isfinite(unshade.decompose(pixels, model).normals).all()
    later = DiffusionTask(replace(settings, init=tmp_path, **ablations))
    torch.testing.assert_close(later.control.state_dict(), load_control(tmp_path)[0].state_dict())


@pytest.mark.parametrize("part", ["unet", "vae", "text_encoder"])
def test_a_base_that_lacks_a_tensor_is_refused(settings, tmp_path, part):
    base = shutil.copytree(settings.base, tmp_path / "base")
    (file,) = (base / part).glob("*.safetensors")
    tensors = safetensors.torch.load(file.read_bytes())
    del tensors[lost := min(tensors)]
    safetensors.torch.save_file(tensors, file)
    with pytest.raises(unshade.UnshadeError, match=f"its {part} lacks the tensor {lost}"):
        DiffusionTask(replace(settings, base=str(base)))


def test_a_base_without_its_tokenizer_is_refused(settings, tmp_path):
    base = shutil.copytree(settings.base, tmp_path / "base", ignore=lambda *_: ["tokenizer"])
    with pytest.raises(unshade.UnshadeError, match="its tokenizer"):
        DiffusionTask(replace(settings, base=str(base)))


def test_a_resumed_run_skips_the_blocks_that_an_unbroken_one_does(settings, tmp_path):
    level = replace(settings, steps=3, batch=1, final_rate=1, stochastic_depth=0.5)
    level = replace(level, layers=("albedo",))
    for name, steps in (("whole", 3), ("broken", 2), ("broken", 3)):
        train(tmp_path / name, replace(level, steps=steps))
    runs = (safetensors.torch.load_file(tmp_path / name / TENSORS) for name in ("whole", "broken"))
    torch.testing.assert_close(*runs, rtol=0, atol=0)


def test_two_processes_learn_what_one_does(settings, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    run = [sys.executable, "-m", "unshade", "train", "paper", "-o", tmp_path / "two"]
    run += ["--data", *settings.data]
    run += ["--base", settings.base, "--size", "64", "64", "--precision", "no"]
    run += [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]
    # What `accelerate launch --cpu` sets. Each launcher would import torch once more.
    world = os.environ | {"ACCELERATE_USE_CPU": "true", "WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    world |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo"}
    processes = [subprocess.Popen(run, env=world | {"RANK": rank}) for rank in "01"]
    assert [process.wait() for process in processes] == [0, 0]
    train(tmp_path / "one", settings)
    one, two = (safetensors.torch.load_file(tmp_path / name / TENSORS) for name in ("one", "two"))
    zero_at_first = "controlnet_mid_block.weight"
    assert one[zero_at_first].abs().mean() > 5e-4
    differences = torch.cat([(one[key] - two[key]).abs().flatten().float() for key in one])
    assert differences.mean() < 1e-5
