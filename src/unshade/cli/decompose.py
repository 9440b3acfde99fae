"""`unshade decompose`"""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

import tyro

from unshade.cli.main import report
from unshade.cli.parsing import Camera, Output, Reading, parse
from unshade.cli.progress import follow, notify


def decompose(
    inputs: Annotated[tuple[Path, ...], tyro.conf.arg(metavar="INPUT...")],
    /,
    output: Output,
    reading: Reading,
    format: Literal["png", "tiff", "exr", "psd", "psb", "npz"] = "png",
    normals: Literal["opengl", "directx"] = "opengl",
    half: bool = False,
    camera: Camera = "auto",
    overwrite: bool = False,
    ray: Annotated[str | None, tyro.conf.arg(metavar="ADDRESS")] = None,
) -> int:
    """Split photos into albedo, shading and normals. Run it again to go on after a stop.

    Args:
        inputs: Photos, folders to search for them, patterns such as a.####.exr, and videos.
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
    from unshade.batch import jobs, photos
    from unshade.batch.journal import Journal
    from unshade.io.layer_notes import SaveOptions
    from unshade.sequence.inputs import find_inputs
    from unshade.sequence.running import write_layers
    from unshade.sequence.shot import Shot

    settings = jobs.Settings(f".{format}", SaveOptions(normals, half), reading.space())
    found, clips, problems = find_inputs(inputs, output, camera, settings.space)
    planned = {job.photo: job for job in jobs.plan(found, output, settings)}
    model = reading.choice().load()
    journal = Journal(output, model.checksum(), overwrite)
    shots = [
        write_layers(
            Shot(clip, model, camera, notify), [planned.pop(f.path) for f in clip.frames], journal
        )
        for clip in clips
    ]
    alone = photos.run(list(planned.values()), journal, reading.choice(), ray)
    for clip in clips if ray else ():
        report(f"{clip.path}: a clip's frames depend on each other, so they run on this machine")
    for line in problems:
        report(line)
    return int(bool(follow(chain(alone, *shots), len(found), "photo") or problems))


def run(arguments: list[str]) -> int:
    return parse(decompose, "decompose", arguments)
