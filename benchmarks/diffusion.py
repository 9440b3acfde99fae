"""Times `--model diffusion` at full size, with random weights, against the authors' recipe.

python benchmarks/diffusion.py

The checkpoint is written in the released layout and loaded as a user's would be.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from diffusers import AutoencoderKL, ControlNetModel, DDIMScheduler, UNet2DConditionModel
from timing import print_row

import unshade
from unshade.models import diffusion, released
from unshade.nets.control import PROMPTS, JointControl, velocity

SIZE, STEPS = (384, 512), 2
RUNS = 3 * diffusion.SAMPLES  # layers times seeds


def write_random_weights(folder):
    """Stable Diffusion 2.1's shapes."""
    torch.manual_seed(0)
    unet = UNet2DConditionModel(
        attention_head_dim=(5, 10, 20, 20),
        cross_attention_dim=1024,
        use_linear_projection=True,
        upcast_attention=True,
    )
    embeddings = {prompt: torch.randn(1, 77, 1024) for prompt in PROMPTS.values()}
    control = JointControl(ControlNetModel.from_unet(unet), embeddings)
    for name, parameter in control.controlnet.named_parameters():
        if name.startswith("controlnet_"):  # zero at first, which would hide the photo
            torch.nn.init.normal_(parameter, std=0.01)
    released.save_control(control, folder, {"base": str(folder)})
    unet.to(torch.bfloat16).save_pretrained(folder / "unet")
    AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(128, 256, 512, 512),
        layers_per_block=2,
    ).save_pretrained(folder / "vae")
    DDIMScheduler(
        beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear", set_alpha_to_one=False
    ).save_pretrained(folder / "scheduler")


@torch.inference_mode()
def one_run(model, image, cached):
    """Seconds for the trunk, a head, a step and decoding; and one seed's albedo."""
    times = []

    def timed(work, *arguments):
        start = time.perf_counter()
        result = work(*arguments)
        times.append(time.perf_counter() - start)
        return result

    def step(latents, moment, text):
        noisy = latents.to(model.dtype)
        residuals = model.control.steer(noisy, moment, text, condition)
        v = velocity(model.unet, noisy, moment, text, residuals)
        return model.scheduler.step(v.float(), moment, latents).prev_sample

    pixels = torch.from_numpy(image).permute(2, 0, 1)[None].to(model.dtype)
    condition = timed(
        model.control.encoder.own, timed(model.control.encoder.shared, pixels), "albedo"
    )
    latents = diffusion.first_noise(0, "albedo", 0, (1, 4, *condition.shape[2:]))
    text = model.control.text(["albedo"])
    model.scheduler.set_timesteps(STEPS)
    for moment in model.scheduler.timesteps:  # a new tensor of text is projected again
        latents = timed(step, latents, moment, text if cached else text.clone())
    albedo = timed(model._picture, latents[0])
    return (*times[:2], *times[-2:]), albedo


def main():
    image = np.random.default_rng(0).random((*SIZE, 3), np.float32)
    print_row("Recipe", "Trunk", "Head", "Step", "Decoding", "A photo, scaled up", heading=True)
    albedos = []
    with tempfile.TemporaryDirectory() as folder:
        write_random_weights(Path(folder))
        for name, precision, trunks, heads in (
            ("Reference", "fp32", RUNS, RUNS),
            ("Ours", "auto", 1, 3),
        ):
            model = unshade.load_model(folder, precision=precision)
            parts, albedo = one_run(model, image, cached=name == "Ours")
            total = np.dot(parts, (trunks, heads, RUNS * diffusion.STEPS, RUNS))
            print_row(name, *(f"{part:.2f}" for part in parts), f"{total:.0f}")
            albedos.append(albedo)
    print(f"\nMean difference in albedo: {np.abs(np.subtract(*albedos)).mean():.4f}")


if __name__ == "__main__":
    main()
