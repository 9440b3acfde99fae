"""The training loop. It knows batches, losses and checkpoints, and nothing of any one model."""

import time
from pathlib import Path
from pkgutil import resolve_name

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device

from unshade.core.errors import UnshadeError
from unshade.models.hardware import has_bfloat16
from unshade.train.batches import Batches, open_sources
from unshade.train.checkpoint import Progress, read_checkpoint, restore, save_checkpoint
from unshade.train.learner import Learner
from unshade.train.monitor import Monitor
from unshade.train.settings import (
    AutoencoderSettings,
    BaseSettings,
    DiffusionSettings,
    JointSettings,
    NiidSettings,
    TrainSettings,
)
from unshade.train.stream import stream, widened
from unshade.train.task import Task

# By name, so that each model needs only its own libraries.
TASKS: dict[type[TrainSettings], str] = {
    JointSettings: "unshade.train.joint_task:JointTask",
    NiidSettings: "unshade.train.niid_task:NiidTask",
    AutoencoderSettings: "unshade.train.autoencoder_task:AutoencoderTask",
    BaseSettings: "unshade.train.base_task:BaseTask",
    DiffusionSettings: "unshade.train.diffusion_task:DiffusionTask",
}
MAX_BAD_STEPS = 20


def train(folder: Path, settings: TrainSettings) -> Progress:
    """Train into `folder`, going on from its checkpoint if it has one, and export the model."""
    sources = open_sources(settings)
    accelerator = Accelerator(mixed_precision=_precision(settings))
    saved = read_checkpoint(folder, settings)
    kind: type[Task] = resolve_name(TASKS[type(settings)])
    torch.manual_seed(settings.seed)
    task = kind.resumed(settings, saved["parts"]["network"]) if saved else kind(settings)
    learner = Learner(task, accelerator)
    progress = restore(folder, saved, learner.parts) if saved else Progress()
    del saved
    device, share = accelerator.device, (accelerator.process_index, accelerator.num_processes)
    # Half precision halves what the workers hand over, and what repeats keep.
    dtype = torch.float32 if device.type == "cpu" else torch.float16
    batches = Batches(sources, settings, *share, dtype)
    preview = widened(send_to_device(batches[0], device))
    losses = task.losses
    if settings.compile:
        losses = torch.compile(losses, dynamic=False, mode="reduce-overhead")

    def checkpoint() -> None:
        if accelerator.is_main_process:
            save_checkpoint(folder, learner.parts, progress, settings)
            with torch.no_grad(), accelerator.autocast():
                monitor.show(task.pictures(learner.averaged, preview))

    started, saved_at, bad_steps = time.monotonic() - progress.seconds, progress.seconds, 0
    with Monitor(folder, progress, enabled=accelerator.is_main_process) as monitor:
        for batch in stream(batches, progress.step, accelerator):
            if (done := _share_done(progress, settings)) >= 1:
                break
            # Up, level, then straight down over the last 70%.
            falling = settings.final_rate + (1 - settings.final_rate) * (1 - done) / 0.7
            rate = min((progress.step + 1) / settings.warmup, 1, falling)
            torch.manual_seed(int(batch["seed"][0]))  # so that dropout, too, survives a resume
            terms = losses(learner.network, batch)
            bad_steps = 0 if learner.descend(terms, rate) else bad_steps + 1
            if bad_steps > MAX_BAD_STEPS:
                raise UnshadeError(f"{folder}: the loss is no longer finite; try a lower rate")
            learner.average(min(settings.average_decay, (1 + progress.step) / (10 + progress.step)))

            progress.step, progress.samples = progress.step + 1, progress.samples + settings.batch
            # All processes must agree on the time, or they would stop at different steps.
            elapsed = torch.tensor(time.monotonic() - started, device=device)
            progress.seconds = float(accelerator.reduce(elapsed, "mean"))
            monitor.record(terms, rate, _share_done(progress, settings))
            if progress.seconds - saved_at >= 60 * settings.checkpoint_minutes:
                checkpoint()
                saved_at = progress.seconds
        checkpoint()
    if accelerator.is_main_process:
        data = [path.resolve().name for path in settings.data]
        run = {"data": data, "size": settings.size, "seed": settings.seed}
        run |= {"steps": progress.step, "samples": progress.samples, "repeats": settings.repeats}
        task.export(learner.averaged.cpu(), folder, run)
    accelerator.end_training()
    return progress


def _precision(settings: TrainSettings) -> str:
    if settings.precision != "auto":
        return settings.precision
    on_gpu = torch.cuda.is_available()
    if has_bfloat16(torch.device("cuda" if on_gpu else "cpu")):
        return "bf16"
    return "fp16" if on_gpu else "no"


def _share_done(progress: Progress, settings: TrainSettings) -> float:
    by_time = progress.seconds / (60 * settings.minutes) if settings.minutes else 0
    return max(progress.step / settings.steps, by_time)
