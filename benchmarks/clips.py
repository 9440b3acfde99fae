"""Measures albedo, posters, flicker, tracking and speed on clips.

for what in light camera; do
    unshade synth -o shots/$what/views --examples shots/$what/frames --moving $what ...
done
python benchmarks/clips.py shots [--lights FOLDER --mit FOLDER]
"""

import tempfile
from pathlib import Path

import numpy as np
import tyro
from PIL import Image
from shot_truth import Truth
from timing import command, print_row, seconds

import unshade
from unshade.datasets.folders import image_files, read_sample
from unshade.edit import Insert
from unshade.io.photo import read_photo
from unshade.metrics.scale_invariant import lmse
from unshade.sequence.carrying import Carrier

FRAMES = "####_image.png"
GREY = np.full((4, 4, 3), 0.5)
MIDDLE = [(0.4, 0.4), (0.6, 0.4), (0.6, 0.6), (0.4, 0.6)]
TIMED_FRAMES = 100


def albedo_errors(source, truth):
    mask = np.ones_like(truth.albedo) if truth.mask is None else np.dstack([truth.mask] * 3)
    for camera in ("separate", "auto"):
        frames = unshade.Clip(source, camera=camera).decompose()
        yield f"{np.mean([lmse(layers.albedo, truth.albedo, mask) for layers in frames]):.4f}"


def colour_followed(scene):
    """The share of the true light's change in log colour that a grey poster repeats."""

    def colours(frames):
        logs = np.log([frame[170:214, 220:292].mean(axis=(0, 1)) for frame in frames])
        logs -= logs.mean(axis=1, keepdims=True)
        return (logs - logs.mean(axis=0)).ravel()

    with tempfile.TemporaryDirectory() as folder:
        recipe = unshade.Recipe(steps=[Insert(image=GREY, corners=MIDDLE)])
        files = unshade.Clip(scene / FRAMES).edit(recipe, Path(folder, "####.exr"))
        poster = colours(read_photo(path).linear for path in files)
    light = colours(read_sample(path).shading for path in image_files(scene))
    return poster @ light / (light @ light)


def flicker(albedos, truth):
    """The mean change of a point's albedo from one frame to the next."""
    changes, before = [], None
    for frame, albedo in enumerate(albedos):
        if frame:
            carried, seen = truth.carried(before, frame)
            changes.append(np.abs(albedo - carried)[seen].mean())
        before = albedo
    return np.mean(changes)


def drifts(scene, truth):
    """For each quad, the furthest that a corner ever is from where it should be, in pixels."""
    quads, size, files = list(truth.quads()), 2 * truth.centre, image_files(scene)
    posters = [Insert(image=GREY, corners=truth.project(quad, 0)[0] / size) for quad in quads]
    carrier = Carrier(unshade.Recipe(steps=posters), unshade.decompose(files[0]), moving=True)
    errors = []
    for frame, path in enumerate(files[1:], 1):
        carrier.follow(read_photo(path))
        corners = [step.corners for step in carrier.now(None).steps]
        errors.append(corners * size - truth.project(np.array(quads), frame)[0])
    return np.linalg.norm(errors, axis=3).max(axis=(0, 2))


def speed(scene):
    """`unshade insert` from a 720p video to a video, with its start and its analysis."""
    files = image_files(scene)
    with tempfile.TemporaryDirectory() as folder:
        for n in range(TIMED_FRAMES):
            frame = Image.open(files[n * len(files) // TIMED_FRAMES])
            frame.resize((1280, 720)).save(f"{folder}/{n}.jpg", quality=95)
        video = Path(folder, "in.mp4")
        command("relight", folder, "-o", video, "--camera", "separate")
        poster = ("--image", files[0], "--corners", "400,200,800,200,800,500,400,500")
        time = seconds(lambda: command("insert", video, "-o", f"{folder}/out.mp4", *poster), 1)
    return TIMED_FRAMES / time


def main(shots: Path, /, lights: Path | None = None, mit: Path | None = None) -> None:
    """Prints Markdown tables. `lights` has a folder of frames for objects labelled in `mit`."""
    fixed, moving = (sorted((shots / what / "frames").iterdir()) for what in ("light", "camera"))
    print_row("Fixed camera", "LMSE, separate", "LMSE, as a clip", "Colour followed", heading=True)
    for scene in fixed:
        errors = albedo_errors(scene / FRAMES, read_sample(image_files(scene)[0]))
        print_row(scene.name, *errors, f"{colour_followed(scene):.0%}")
    for folder in sorted(lights.iterdir()) if lights and mit else ():
        truth = read_sample(mit / f"{folder.name}_image.png")
        print_row(folder.name, *albedo_errors(folder, truth), "")

    print()
    print_row(
        "Moving camera", "Flicker, separate", "As a clip", "True albedo", "Drifts", heading=True
    )
    for scene in moving:
        truth = Truth(shots / "camera" / "views", scene.name)
        clips = (unshade.Clip(scene / FRAMES, camera=camera) for camera in ("separate", "auto"))
        albedos = [(layers.albedo for layers in clip.decompose()) for clip in clips]
        albedos.append(read_sample(path).albedo for path in image_files(scene))
        flickers = (f"{flicker(frames, truth):.4f}" for frames in albedos)
        print_row(scene.name, *flickers, ", ".join(f"{d:.1f}" for d in drifts(scene, truth)))
    print(f"\n720p frames a second: {speed(fixed[0]):.1f} fixed, {speed(moving[0]):.1f} moving")


if __name__ == "__main__":
    tyro.cli(main)
