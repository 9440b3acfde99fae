"""Whether memory grows with the length of a folder or a clip."""

import json
from pathlib import Path

import onnx
import timing
from timing import Cost, print_row

from suite.bench import Bench, table
from suite.clips import CAMERAS, insert
from suite.plans import Size
from unshade.models.joint import ONNX_NAME
from unshade.models.options import PACKAGED

PICTURE, WORKING = Size(160, 120), Size(96, 64)


def write_small_model(folder: Path) -> None:
    """The default model, told to work small: it takes as long on a small photo as on any."""
    model = onnx.load(PACKAGED / ONNX_NAME)
    note = next(entry for entry in model.metadata_props if entry.key == "unshade")
    note.value = json.dumps(json.loads(note.value) | {"pixels": WORKING.width * WORKING.height})
    folder.mkdir()
    onnx.save(model, folder / ONNX_NAME)


def run(bench: Bench) -> None:
    plan = bench.plan
    if plan.complete:
        photo, frame, model = plan.medium, plan.frame, "joint"
        note = f"Photos of {photo.megapixels}, and frames of {frame}."
    else:
        photo, frame, model = PICTURE, PICTURE, bench.once("small-model", write_small_model)
        note = (
            f"To save time, the pictures are {PICTURE} and the default network works at about "
            f"{WORKING}. `--plan complete` runs them at full size."
        )

    def job(kind: str, count: int) -> Cost:
        if kind in CAMERAS:
            return insert(
                bench, bench.video(kind, frame, count), frame, "--model", model, "--camera", kind
            )
        return timing.command(
            "decompose", bench.photo_folder(photo, count), "-o", bench.out(), "--model", model
        )

    table("Memory", note, "Peak of", *(f"{count:,} pictures" for count in plan.lengths))
    for kind in ("folder", *CAMERAS):
        short, long = (job(kind, count).gib for count in plan.lengths)
        name = f"`unshade insert`, {kind} camera" if kind in CAMERAS else "`unshade decompose`"
        print_row(name, f"{1024 * short:.0f} MiB", f"{1024 * long:.0f} MiB")
        bench.figures[f"{kind} growth"] = long / short
