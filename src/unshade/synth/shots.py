"""Views that follow one another as frames: a camera on the move, or the sun crossing the sky."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from unshade.core.geometry import normalise
from unshade.io.atomic import atomic_path
from unshade.synth.emitters import Emitters
from unshade.synth.render import pick_camera
from unshade.synth.stage import Camera, Stage
from unshade.synth.tracer import Tracer

CAMERAS_SUFFIX = ".cameras.json"
TRAVEL, PAN, SHAKE = 0.5, 0.2, 0.002  # over the whole path: metres, radians, radians
SUN_SWEEP = 1.0  # radians
PATH_TRIES = 8


def camera_path(stage: Stage, tracer: Tracer, frames: int) -> list[Camera]:
    """A hand-held dolly and pan, in whichever of a few directions keeps clearest of things."""
    rng, start = stage.rng, pick_camera(stage, tracer)
    right, up, back = start.axes()

    def propose() -> list[Camera]:
        travel = TRAVEL * normalise(rng.normal(0, (1, 0.2, 1)))
        pan = -PAN * np.sign(travel @ right) * rng.uniform(0.3, 1)  # keeps the subject in view
        times = np.linspace(0, 1, frames)
        shakes = SHAKE * np.sin(np.outer(times, rng.uniform(15, 40, 2)))
        cameras = []
        for time, (yaw, pitch) in zip(times, shakes, strict=True):
            position = start.position + time * travel
            target = position - back + (time * pan + yaw) * right + pitch * up
            cameras.append(replace(start, position=position, target=target))
        return cameras

    def clearance(path: list[Camera]) -> float:
        probes = [tracer.probe(path[i * (frames - 1) // 4], 16, 12) for i in range(5)]
        same = np.isin(probes[-1][1], probes[0][1]).mean()  # low after going through a wall
        return float(same + min(np.percentile(distance, 5) for distance, _ in probes).clip(0, 1))

    return max((propose() for _ in range(PATH_TRIES)), key=clearance)


def time_lapse(stage: Stage, tracer: Tracer, frames: int) -> Iterator[Camera]:
    """One camera again and again. The tracer's sun has moved on each time."""
    camera, noon = pick_camera(stage, tracer), np.asarray(stage.sun_direction, float)
    for time in np.linspace(-0.5, 0.5, frames):
        turned = cv2.Rodrigues(np.array([0, SUN_SWEEP * time, 0]))[0] @ noon
        stage.sun_direction = normalise(turned * [1, 1 - 2 * time**2, 1])
        tracer.emitters = Emitters(stage)
        yield camera


def save_cameras(cameras: Sequence[Camera], path: Path) -> None:
    poses = [{"position": c.position.tolist(), "axes": c.axes().tolist()} for c in cameras]
    with atomic_path(path) as partial:
        partial.write_text(json.dumps({"version": 1, "cameras": poses}))
