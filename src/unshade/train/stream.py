"""Brings each step's batch to the device, with any earlier samples that are due again."""

from collections import deque
from collections.abc import Iterable, Iterator

import cv2
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch.utils.data import DataLoader

from unshade.core.errors import UnshadeError
from unshade.train.batches import TURNED_EVERY, Batches
from unshade.train.task import Batch

HOST_BYTES_KEPT = 2**30  # for repeats; a GPU gives half of its memory


def stream(batches: Batches, first_step: int, accelerator: Accelerator) -> Iterator[Batch]:
    settings, device = batches.settings, accelerator.device
    on_cpu, workers = device.type == "cpu", settings.workers
    if workers is None:  # on a CPU, workers would only take cores from the network
        workers = 0 if on_cpu else min(12, cv2.getNumberOfCPUs() // accelerator.num_processes)
    steps = range(first_step, settings.steps)
    loader = DataLoader(batches, None, sampler=steps, num_workers=workers, pin_memory=not on_cpu)
    fresh = (send_to_device(batch, device, non_blocking=True) for batch in loader)
    room = torch.cuda.mem_get_info(device)[1] // 2 if device.type == "cuda" else HOST_BYTES_KEPT
    try:
        yield from repeated(fresh, settings.repeats, room)
    except UnshadeError as error:  # one from a worker comes with its traceback as text
        raise UnshadeError(str(error).rpartition("UnshadeError: ")[2].strip()) from error


def repeated(fresh: Iterable[Batch], repeats: int, room: int) -> Iterator[Batch]:
    """Each batch, joined by `repeats - 1` earlier ones as far apart as `room` bytes allow."""
    if repeats == 1:
        yield from map(widened, fresh)
        return
    kept: deque[Batch] = deque()
    for batch in fresh:
        kept.appendleft(batch)
        if len(kept) > max(1, room // sum(tensor.nbytes for tensor in batch.values())):
            kept.pop()
        # Only whole rounds back do batches have this one's shape.
        gap = (len(kept) - 1) // (repeats - 1) // TURNED_EVERY * TURNED_EVERY
        parts = [kept[use * gap] for use in range(repeats)]
        parts[1::2] = map(_mirrored, parts[1::2])
        joined = widened({name: torch.cat([part[name] for part in parts]) for name in batch})
        count = len(batch["seed"])
        joined["seed"][count:] += 1 + torch.arange(
            count * (repeats - 1), device=batch["seed"].device
        )
        # A power of the photo is the product of that power of its layers.
        dice = torch.Generator().manual_seed(int(batch["seed"][0]))
        contrast, tint = (
            torch.randn(count * (repeats - 1), n, 1, 1, generator=dice) for n in (1, 3)
        )
        power = (1 + 0.05 * contrast + 0.015 * tint).to(batch["image"].device)
        for name in ("image", "albedo", "shading"):
            joined[name][count:].clamp_min_(0).pow_(power)
        yield joined


def widened(batch: Batch) -> Batch:
    """In float32 and in plain order, as the tasks take it."""
    return {
        name: (x.nan_to_num().float() if x.is_floating_point() else x).contiguous()
        for name, x in batch.items()
    }


def _mirrored(batch: Batch) -> Batch:
    flipped = {name: x.flip(3) if x.ndim == 4 else x for name, x in batch.items()}
    flipped["normals"][:, 0].neg_()
    return flipped
