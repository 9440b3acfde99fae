"""Measures albedo, posters, flicker and tracking on clips.

for what in light camera; do
    unshade synth -o shots/$what/views --examples shots/$what/frames --moving $what ...
done
python benchmarks/clips.py shots [--lights FOLDER --mit FOLDER] [--drift-only]
"""

import tempfile
from pathlib import Path

import numpy as np
import tyro
from PIL import Image
from shot_truth import Truth
from timing import print_row

import unshade
from unshade.core.colour import kelvin_to_rgb, linear_to_srgb, quantise
from unshade.datasets.folders import image_files, read_sample
from unshade.datasets.footage import KELVINS
from unshade.edit import Insert
from unshade.io.photo import read_photo
from unshade.metrics.scale_invariant import lmse
from unshade.sequence.carrying import Carrier

FRAMES = "####_image.png"
GREY = np.full((4, 4, 3), 0.5)
LOST = np.full((4, 2), np.inf)  # the corners of a poster that tracking put behind the camera
MIDDLE = [(0.4, 0.4), (0.6, 0.4), (0.6, 0.6), (0.4, 0.6)]


def albedo_errors(source, truth):
    mask = np.ones_like(truth.albedo) if truth.mask is None else np.dstack([truth.mask] * 3)
    for camera in ("separate", "auto"):
        frames = unshade.Clip(source, camera=camera).decompose()
        yield f"{np.mean([lmse(layers.albedo, truth.albedo, mask) for layers in frames]):.4f}"


def colour_followed(frames, photos, lights):
    """The share of the light's change in log colour that a grey poster repeats.

    Pixels that are ever clipped are left out: nothing in them tells the light's colour.
    """
    height, width = photos.shape[1:3]
    inside = np.zeros((height, width), bool)
    inside[
        round(0.44 * height) : round(0.56 * height), round(0.43 * width) : round(0.57 * width)
    ] = 1
    inside &= photos.max(axis=(0, 3)) < 0.98

    def colours(pictures):
        logs = np.log([picture[inside].mean(axis=0) for picture in pictures])
        logs -= logs.mean(axis=1, keepdims=True)
        return (logs - logs.mean(axis=0)).ravel()

    with tempfile.TemporaryDirectory() as folder:
        recipe = unshade.Recipe(steps=[Insert(image=GREY, corners=MIDDLE)])
        files = unshade.Clip(frames).edit(recipe, Path(folder, "####.exr"))
        poster, light = colours(read_photo(path).linear for path in files), colours(lights)
    return f"{poster @ light / (light @ light):.0%}"


def rendered_colour_followed(scene):
    samples = [read_sample(path) for path in image_files(scene)]
    photos = np.array([sample.image for sample in samples])
    return colour_followed(scene / FRAMES, photos, [sample.shading for sample in samples])


def tinted_colour_followed(source):
    """For real frames under white lights, which are tinted here as the renders' are."""
    photos = np.array([read_photo(path).linear for path in sorted(source.iterdir())])
    tints = np.array([kelvin_to_rgb(k) for k in np.geomspace(*KELVINS, len(photos))], np.float32)
    tints = (tints / tints.max(axis=1, keepdims=True))[:, None, None]
    with tempfile.TemporaryDirectory() as folder:
        for number, photo in enumerate(photos * tints):
            Image.fromarray(quantise(linear_to_srgb(photo), np.uint8)).save(
                f"{folder}/{number}.png"
            )
        return colour_followed(Path(folder), photos, np.broadcast_to(tints, photos.shape))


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
    if not quads:
        return []
    posters = [Insert(image=GREY, corners=truth.project(quad, 0)[0] / size) for quad in quads]
    carrier = Carrier(unshade.Recipe(steps=posters), unshade.decompose(files[0]), moving=True)
    errors = []
    for frame, _ in enumerate(carrier.following(map(read_photo, files[1:])), 1):
        shown = {id(step.image): step.corners for step in carrier.now(None).steps}
        corners = [shown.get(id(poster.image), LOST) for poster in posters]
        errors.append(corners * size - truth.project(np.array(quads), frame)[0])
    return np.linalg.norm(errors, axis=3).max(axis=(0, 2))


def print_fixed(shots, lights, mit):
    print_row("Fixed camera", "LMSE, separate", "LMSE, as a clip", "Colour followed", heading=True)
    for scene in sorted(shots.glob("light/frames/*")):
        errors = albedo_errors(scene / FRAMES, read_sample(image_files(scene)[0]))
        print_row(scene.name, *errors, rendered_colour_followed(scene))
    for folder in sorted(lights.iterdir()) if lights and mit else ():
        truth = read_sample(mit / f"{folder.name}_image.png")
        print_row(folder.name, *albedo_errors(folder, truth), tinted_colour_followed(folder))
    print()


def flickers(scene, truth):
    clips = (unshade.Clip(scene / FRAMES, camera=camera) for camera in ("separate", "auto"))
    albedos = [(layers.albedo for layers in clip.decompose()) for clip in clips]
    albedos.append(read_sample(path).albedo for path in image_files(scene))
    return [f"{flicker(frames, truth):.4f}" for frames in albedos]


def main(
    shots: Path, /, lights: Path | None = None, mit: Path | None = None, drift_only: bool = False
) -> None:
    """Prints Markdown tables. `lights` has a folder of frames for objects labelled in `mit`."""
    if not drift_only:
        print_fixed(shots, lights, mit)
    columns = () if drift_only else ("Flicker, separate", "As a clip", "True albedo")
    print_row("Moving camera", *columns, "Drifts", heading=True)
    for scene in sorted(shots.glob("camera/frames/*")):
        truth = Truth(shots / "camera" / "views", scene.name)
        cells = () if drift_only else flickers(scene, truth)
        print_row(scene.name, *cells, ", ".join(f"{d:.1f}" for d in drifts(scene, truth)))


if __name__ == "__main__":
    tyro.cli(main)
