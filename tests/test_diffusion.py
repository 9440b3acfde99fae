"""The diffusion models on narrow random weights."""

import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
from diffusers import (
    AutoencoderKL,
    ControlNetModel,
    MarigoldIntrinsicsPipeline,
    MarigoldNormalsPipeline,
    UNet2DConditionModel,
)
from narrow_models import narrow_parts

import unshade
from unshade.cli.main import main
from unshade.core.colour import linear_to_srgb
from unshade.models import diffusion, released
from unshade.nets.control import PROMPTS, JointControl

QUICK = {"steps": 2, "samples": 2, "resolution": 64, "precision": "fp32"}


@pytest.fixture(scope="module")
def weights(narrow_base, tmp_path_factory):
    """In the authors' layout, which has no note of ours."""
    folder = tmp_path_factory.mktemp("trained_models")
    unet = UNet2DConditionModel.from_pretrained(narrow_base, subfolder="unet")
    embeddings = {prompt: torch.randn(1, 77, 16) for prompt in PROMPTS.values()}
    control = JointControl(ControlNetModel.from_unet(unet), embeddings)
    for parameter in control.parameters():  # or the zero convolutions would hide the photo
        parameter.data += 0.05 * torch.randn_like(parameter)
    released.save_control(control, folder, {})
    (folder / released.NOTE).unlink()
    return folder


@pytest.fixture
def load(weights, narrow_base):
    given = QUICK | {"weights": weights, "base": narrow_base}
    return lambda **options: unshade.load_model("diffusion", **given | options)


@pytest.fixture
def image(rng):
    return rng.random((64, 64, 3), np.float32)


def test_the_schedule_gives_the_known_answers(narrow_base):
    scheduler = diffusion.schedule(narrow_base)
    expected = [0.99915, 0.949259, 0.242359, 0.00061254, 0]
    assert scheduler.alphas_cumprod[[0, 49, 499, 949, 999]].tolist() == pytest.approx(
        expected, abs=1e-6
    )
    scheduler.set_timesteps(20)
    assert scheduler.timesteps.tolist() == list(range(999, 0, -50))
    after = [
        scheduler.step(torch.tensor(0.5), t, torch.tensor(1.0)).prev_sample for t in (999, 499, 49)
    ]
    assert after == pytest.approx([0.987319, 0.956783, 0.882074], abs=1e-5)


@pytest.mark.parametrize("steps", [1, 7, 20, 61, 600])
def test_with_the_true_velocity_every_step_lands_on_the_next_time(narrow_base, steps):
    scheduler, times = diffusion.schedule(narrow_base), []
    clean, noise = torch.tensor([[0.7], [-1.2]], dtype=torch.float64)

    def oracle(latents, time):
        times.append(int(time))
        assert latents == pytest.approx(scheduler.add_noise(clean, noise, time))
        return scheduler.get_velocity(clean, noise, time)

    last = diffusion.denoise(oracle, scheduler, noise, steps)
    assert last == pytest.approx(scheduler.add_noise(clean, noise, torch.tensor(0)))
    assert (len(times), times[0]) == (steps, 999)


@torch.no_grad()
def test_the_shared_passes_change_nothing(load, weights, narrow_base, image):
    """Against the recipe written out plainly: one batch, and nothing cached."""
    control, _ = released.load_control(weights)
    unet = UNet2DConditionModel.from_pretrained(narrow_base, subfolder="unet")
    vae = AutoencoderKL.from_pretrained(narrow_base, subfolder="vae")
    scheduler, prompts = diffusion.schedule(narrow_base), ["shading"] * 2
    pixels = torch.from_numpy(image).permute(2, 0, 1).expand(2, -1, -1, -1)
    z = torch.stack([diffusion.first_noise(0, "shading", n, (4, 8, 8)) for n in range(2)])
    scheduler.set_timesteps(2)
    for t in scheduler.timesteps:
        skips, middle = control(pixels, prompts, z, t)
        extra = {"down_block_additional_residuals": skips, "mid_block_additional_residual": middle}
        z = scheduler.step(unet(z, t, control.text(prompts), **extra).sample, t, z).prev_sample
    mean = (vae.decode(z / 0.18215).sample / 2 + 0.5).clamp(0, 1).mean(0).permute(1, 2, 0).numpy()
    shading = load().predict(image).shading
    np.testing.assert_allclose(shading / (1 + shading), mean, atol=2e-4)


def test_a_result_depends_on_the_photo_and_the_seed_alone(load, image):
    first = load().predict(image)
    assert not np.allclose(load().predict(image[::-1].copy()).albedo, first.albedo, atol=1e-3)
    assert np.array_equal(load().predict(image).albedo, first.albedo)
    assert np.array_equal(load(layers=["normals"]).predict(image).normals, first.normals)
    assert not np.allclose(load(seed=1).predict(image).albedo, first.albedo, atol=1e-3)


@pytest.mark.parametrize("kind", ["npz", "exr"])
def test_the_command_stores_the_uncertainty_and_redoes_other_settings(
    photo, weights, narrow_base, kind, capsys
):
    command = ["decompose", photo("a.png"), "-o", "out", "--format", kind, "--model", str(weights)]
    command += ["--base", narrow_base, "--resolution", "64", "--steps", "1", "--samples"]
    assert main([*command, "2", "--layers", "albedo"]) == 0
    uncertainty = unshade.load(f"out/a.{kind}").uncertainty
    assert (uncertainty.shape, uncertainty.any(axis=(0, 1)).tolist()) == (
        (64, 96, 3),
        [True, False, False],
    )
    assert main([*command, "1"]) == 0
    assert unshade.load(f"out/a.{kind}").uncertainty is None


def test_the_fast_preset_is_one_step_and_one_sample_unless_told(load):
    fast = load(preset="fast", steps=None, samples=None)
    assert fast.checksum() == load(steps=1, samples=1).checksum()
    assert load(preset="fast", samples=None).checksum() == load(samples=1).checksum()


def test_a_note_of_format_version_1_still_names_the_base(weights, narrow_base, tmp_path):
    folder = shutil.copytree(weights, tmp_path / "run")
    note = {"version": 1, "base": narrow_base, "zero_snr": False, "run": {"steps": 2}}
    (folder / released.NOTE).write_text(json.dumps(note))
    model = unshade.load_model(folder)
    assert model.scheduler.alphas_cumprod[-1] > 0
    assert model.working_size(300, 400) == (576, 768)


def test_an_overflow_is_never_written(load, pixels):
    model = load(seed=2, steps=1)
    model.vae.decoder.conv_out.bias.data[0] = torch.inf
    with pytest.raises(unshade.UnshadeError, match="not finite; try precision fp32"):
        unshade.decompose(pixels, model)


def test_missing_or_odd_weights_are_named(load, weights, tmp_path):
    with pytest.raises(unshade.UnshadeError, match="JundanLuo/IntrinsicDiffusion"):
        load(weights=tmp_path)
    tensors = safetensors.torch.load_file(weights / released.TENSORS)
    del tensors["controlnet_cond_embedding.encoder.conv_in.bias"]
    shutil.copytree(weights, tmp_path, dirs_exist_ok=True)
    safetensors.torch.save_file(tensors, tmp_path / released.TENSORS)
    with pytest.raises(unshade.UnshadeError, match=r"first at .*encoder\.conv_in\.bias"):
        load(weights=tmp_path)
    (tmp_path / released.EMBEDDINGS).write_bytes(b"damaged")
    with pytest.raises(unshade.UnshadeError, match="holds a damaged file"):
        load(weights=tmp_path)
    with pytest.raises(unshade.UnshadeError, match=r": its scheduler could not be loaded \("):
        load(base=tmp_path)
    with pytest.raises(unshade.UnshadeError, match="steps is an option of diffusion"):
        unshade.load_model(steps=3)


def test_marigold_gives_what_its_pipelines_give_and_loads_strictly(tmp_path, image):
    targets = {"target_names": ["albedo", "shading", "residual"]}
    defaults = {"default_denoising_steps": 1, "default_processing_resolution": 64}
    lighting = MarigoldIntrinsicsPipeline(
        **narrow_parts(16, 12), prediction_type="intrinsics", target_properties=targets, **defaults
    )
    normals = MarigoldNormalsPipeline(**narrow_parts(8), prediction_type="normals", **defaults)
    lighting.save_pretrained(tmp_path / "marigold-iid-lighting-v1-1")
    normals.save_pretrained(tmp_path / "marigold-normals-v1-1")
    options = {"weights": tmp_path, "resolution": 64, "precision": "fp32"}
    ours = unshade.load_model("marigold", **options).predict(image)
    (albedo, shading, _), (facing,) = (
        pipeline(linear_to_srgb(image), generator=torch.Generator().manual_seed(0)).prediction
        for pipeline in (lighting, normals)
    )
    np.testing.assert_allclose(ours[:3], [albedo, shading, facing], atol=1e-4)
    layers = unshade.decompose(image[:40], unshade.load_model("marigold", samples=3, **options))
    assert layers.uncertainty.shape == (40, 64, 3)

    (file,) = (tmp_path / "marigold-normals-v1-1/text_encoder").glob("*.safetensors")
    tensors = safetensors.torch.load(file.read_bytes())
    del tensors[min(tensors)]
    safetensors.torch.save_file(tensors, file)
    with pytest.raises(unshade.UnshadeError, match="its text_encoder lacks the tensor"):
        unshade.load_model("marigold", layers=["normals"], **options)
