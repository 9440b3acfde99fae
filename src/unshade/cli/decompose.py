"""`unshade decompose`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import tyro

from unshade.cli.main import report
from unshade.cli.parsing import Output, Reading, parse


def decompose(
    inputs: Annotated[tuple[Path, ...], tyro.conf.arg(metavar="INPUT...")],
    /,
    output: Output,
    reading: Reading,
    format: Literal["png", "tiff", "exr", "psd", "psb", "npz"] = "png",
    normals: Literal["opengl", "directx"] = "opengl",
    half: bool = False,
    overwrite: bool = False,
    ray: Annotated[str | None, tyro.conf.arg(metavar="ADDRESS")] = None,
) -> int:
    """Split photos into albedo, shading and normals. Run it again to go on after a stop.

    Args:
        inputs: Photos, and folders to search for them.
        output: The folder for the layers. It mirrors the input folders' tree.
        format: png and tiff: a 16-bit picture per layer, and a sheet. exr and npz: exact values.
            psd: a layered document, or psb past 2 GB.
        normals: The convention of a png or tiff normal map.
        half: Write an exr in compressed half floats.
        overwrite: Redo finished photos, and replace any file in the way except an input.
        ray: Spread the photos over the Ray cluster at this address, or `auto`.
    """
    if not inputs:
        report("name at least one photo")
        return 2
    from tqdm import tqdm

    from unshade.batch import finding, jobs, photos
    from unshade.io.layer_notes import SaveOptions
    from unshade.io.photo import chosen_space

    space = chosen_space(reading.linear, reading.colorspace)
    found, problems = finding.find_photos(inputs, output)
    planned = jobs.plan(
        found, output, jobs.Settings(f".{format}", SaveOptions(normals, half), space)
    )
    outcomes = photos.run(planned, output, reading.model, overwrite, ray)
    for line in problems:
        report(line)
    failed, done_before = len(problems), 0
    quiet = len(planned) < 2 or None
    for job, problem, skipped in tqdm(
        outcomes, total=len(planned), unit="photo", disable=quiet, leave=False
    ):
        with tqdm.external_write_mode(sys.stderr):
            if problem:
                report(problem)
            elif not skipped:
                print(*job.outputs, sep="\n", flush=True)
        failed, done_before = failed + bool(problem), done_before + skipped
    if done_before:
        report(f"skipped {done_before} of {len(planned)}: done already")
    return int(failed > 0)


def run(arguments: list[str]) -> int:
    return parse(decompose, "decompose", arguments)
