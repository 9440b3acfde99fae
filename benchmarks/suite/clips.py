"""Videos from a fixed and a moving camera."""

from collections import deque
from pathlib import Path

import timing
from timing import Cost, print_row, rounded

import unshade
from suite.bench import Bench, table
from suite.plans import Size

CAMERAS = ("fixed", "moving")
POSTER = [(0.35, 0.3), (0.65, 0.3), (0.65, 0.7), (0.35, 0.7)]


def decompose(video: Path, camera: str) -> Cost:
    def work() -> None:
        clip = unshade.Clip(video)
        if clip.camera != camera:
            raise RuntimeError(f"the {camera} camera was taken as {clip.camera}; try another photo")
        deque(clip.decompose(), maxlen=0)

    return timing.cost(work)


def edit(video: Path, picture: Path, output: Path) -> Cost:
    recipe = unshade.Recipe(steps=[{"type": "insert", "image": picture, "corners": POSTER}])
    return timing.cost(lambda: unshade.Clip(video).edit(recipe, output))


def insert(bench: Bench, video: Path, size: Size, *options: object) -> Cost:
    corners = ",".join(f"{x * size.width},{y * size.height}" for x, y in POSTER)
    poster = "--image", bench.texture(), "--corners", corners
    return timing.command("insert", video, "-o", bench.out() / "out.mp4", *poster, *options)


def run(bench: Bench) -> None:
    size, count = bench.plan.frame, bench.plan.frames
    note = (
        f"{count} frames of H.264 at {size}, made from one photo: the light drifts, and the moving "
        "camera's parallax is a warp. Times include loading the model and analysing the clip."
    )
    table("Clips", note, "Camera", "Job", "Whole", "Frames a second")
    for camera in CAMERAS:
        video = bench.video(camera, size, count)
        costs = {"`Clip.decompose`": timing.fresh(decompose, video, camera)}
        if bench.plan.complete:
            costs["`unshade decompose`, to PNG"] = timing.command(
                "decompose", video, "-o", bench.out()
            )
            costs["`Clip.edit`, to video"] = timing.fresh(
                edit, video, bench.texture(), bench.out() / "out.mp4"
            )
        costs["`unshade insert`, to video"] = inserting = insert(bench, video, size)
        for job, cost in costs.items():
            print_row(camera, job, cost, rounded(count / cost.seconds))
        bench.figures[camera] = count / inserting.seconds
