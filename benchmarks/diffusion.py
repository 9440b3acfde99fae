"""Times `--model diffusion` at full size, with random weights, against the authors' recipe.

python benchmarks/diffusion.py

The checkpoint is written in the released layout and loaded as a user's would be.
"""

import multiprocessing
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from diffusers import AutoencoderKL, ControlNetModel, DDIMScheduler, UNet2DConditionModel
from timing import command, jpeg_at, print_row, seconds

import unshade
from unshade.models import diffusion, released
from unshade.models.options import ModelOptions
from unshade.nets.control import PROMPTS, JointControl

EXAMPLE = Path(__file__).parents[1] / "examples" / "room.jpg"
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


def one_run(model, image):
    """Seconds for the trunk, a head, a step and decoding; and one seed's albedo."""
    parts = {"trunk": (model.control.encoder, "shared"), "head": (model.control.encoder, "own")}
    parts |= {"step": (model, "_denoise"), "decoding": (model, "_picture")}
    times = {}

    def timed(name, work, *arguments):
        start = time.perf_counter()
        result = work(*arguments)
        times[name] = time.perf_counter() - start
        return result

    for name, (owner, method) in parts.items():
        setattr(owner, method, partial(timed, name, getattr(owner, method)))
    albedo = model.draw(image)["albedo"].layer
    times["step"] /= STEPS
    return list(times.values()), albedo


def forget_prompts(model):
    for module in [*model.unet.modules(), *model.control.modules()]:
        if isinstance(getattr(module, "to_k", None), diffusion.Remembered):
            module.to_k, module.to_v = module.to_k.projection, module.to_v.projection


def compare(folder):
    image, albedos = np.random.default_rng(0).random((*SIZE, 3), np.float32), []
    print_row("Recipe", "Trunk", "Head", "Step", "Decoding", "A photo", heading=True)
    for name, precision, trunks, heads in (
        ("Reference", "fp32", RUNS, RUNS),
        ("Ours", "auto", 1, 3),
    ):
        options = ModelOptions(
            folder, steps=STEPS, samples=1, precision=precision, layers=("albedo",)
        )
        model = diffusion.DiffusionModel(options)
        if name == "Reference":
            forget_prompts(model)
        parts, albedo = one_run(model, image)
        total = np.dot(parts, (trunks, heads, RUNS * diffusion.STEPS, RUNS))
        print_row(name, *(f"{part:.2f}" for part in parts), f"{total:.0f}, scaled up")
        albedos.append(albedo)
    model = unshade.load_model(folder, preset="fast")
    print_row("Ours, fast", *[""] * 4, f"{seconds(lambda: model.predict(image), 1):.0f}")
    print(f"\nMean difference in albedo: {np.abs(np.subtract(*albedos)).mean():.4f}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, or the command's peak would start from this one's.
        writer = multiprocessing.Process(target=write_random_weights, args=(Path(folder),))
        writer.start()
        writer.join()
        photo = jpeg_at(EXAMPLE, (1024, 1024), folder)
        model = "--model", folder, "--resolution", "1024", "--preset", "fast", "--layers", "albedo"
        peak = command("decompose", photo, "-o", f"{folder}/out", *model)
        print(f"Peak memory at 1024 x 1024: {peak:.1f} GiB\n")
        compare(folder)


if __name__ == "__main__":
    main()
