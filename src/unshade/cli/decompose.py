"""`unshade decompose`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import tyro

from unshade.cli.main import report
from unshade.cli.parsing import Output, parse


def decompose(
    inputs: Annotated[tuple[Path, ...], tyro.conf.arg(metavar="INPUT...")],
    /,
    output: Output,
    model: str = "joint",
    format: Literal["png", "tiff", "exr", "npz"] = "png",
    linear: bool = False,
    overwrite: bool = False,
) -> int:
    """Split photos into albedo, shading and normals.

    Args:
        inputs: The photos.
        output: The folder for the layers.
        model: joint, or a folder written by `unshade train`.
        format: png and tiff: a 16-bit picture per layer, and a sheet. exr and npz: exact values.
        linear: Take the photos as linear Rec.709, whatever their files say.
        overwrite: Also replace files that Unshade did not write. Inputs are never replaced.
    """
    if not inputs:
        report("name at least one photo")
        return 2
    from tqdm import tqdm

    from unshade.batch import photos
    from unshade.models.registry import load_model

    jobs, failed = photos.plan(inputs, output, f".{format}"), False
    results = photos.run(jobs, load_model(model), linear, overwrite)
    for job, problem in tqdm(
        results, total=len(jobs), unit="photo", disable=len(jobs) == 1 or None, leave=False
    ):
        with tqdm.external_write_mode(sys.stderr):
            if problem:
                report(problem)
            else:
                print(*job.outputs(), sep="\n")
        failed |= bool(problem)
    return int(failed)


def run(arguments: list[str]) -> int:
    return parse(decompose, "decompose", arguments)
