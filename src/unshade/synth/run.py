"""Renders a folder of views, going on from wherever an earlier run stopped."""

import json
import multiprocessing
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from unshade.core.errors import UnshadeError, other_settings
from unshade.core.progress import Bar
from unshade.datasets.views import VIEW_SUFFIX
from unshade.io.atomic import atomic_path
from unshade.synth import backend, shots
from unshade.synth.assets import Assets
from unshade.synth.render import pick_camera, render_view
from unshade.synth.scenes import SCENE_KINDS
from unshade.synth.settings import SynthSettings
from unshade.synth.stage import Camera, Stage
from unshade.synth.tracer import Tracer


def synthesise(folder: Path, settings: SynthSettings) -> None:
    if unknown := set(settings.kinds) - set(SCENE_KINDS):
        raise UnshadeError(f"no scene kind {min(unknown)!r}; there are {', '.join(SCENE_KINDS)}")
    backend.start(settings.device)
    assets = Assets(settings.assets)
    _claim_folder(folder, settings)
    scenes = [
        n for n in range(settings.scenes) if not all(map(Path.exists, _paths(folder, settings, n)))
    ]
    render = partial(_render_scene, folder, settings, assets)
    # A GPU traces faster than one core builds scenes. A processor's tracing takes every core.
    usual = cv2.getNumberOfCPUs() if backend.on_gpu() else 1
    workers = min(settings.workers or usual, len(scenes))
    with ExitStack() as stack:
        rendered: Iterable[None] = map(render, scenes)
        if workers > 1:  # spawned, because neither CUDA nor Dr.Jit's threads survive a fork
            context = multiprocessing.get_context("spawn")
            pool = ProcessPoolExecutor(workers, context, backend.start, (settings.device,))
            stack.callback(pool.shutdown, cancel_futures=True)
            rendered = pool.map(render, scenes)
        done = settings.scenes - len(scenes)
        for _ in Bar(rendered, total=settings.scenes, initial=done, unit="scene", disable=None):
            pass


def _kind(settings: SynthSettings, scene: int) -> str:
    return settings.kinds[scene % len(settings.kinds)]


def _paths(folder: Path, settings: SynthSettings, scene: int) -> list[Path]:
    stem = f"{scene:06d}-{_kind(settings, scene)}"
    return [folder / f"{stem}-{view}{VIEW_SUFFIX}" for view in range(settings.views)]


def _render_scene(folder: Path, settings: SynthSettings, assets: Assets, scene: int) -> None:
    kind, paths = _kind(settings, scene), _paths(folder, settings, scene)
    stage = Stage(np.random.default_rng([settings.seed, scene]), assets)
    SCENE_KINDS[kind](stage)
    tracer = Tracer(stage)
    cameras: Iterable[Camera] = (pick_camera(stage, tracer) for _ in paths)
    if settings.moving == "light":
        cameras = shots.time_lapse(stage, tracer, len(paths))
    elif settings.moving == "camera":
        cameras = shots.camera_path(stage, tracer, len(paths))
        shots.save_cameras(cameras, folder / f"{scene:06d}-{kind}{shots.CAMERAS_SUFFIX}")
    for path, camera in zip(paths, cameras, strict=True):
        render_view(stage, tracer, camera, settings.size, settings.samples).save(path)


def _claim_folder(folder: Path, settings: SynthSettings) -> None:
    """Record the settings, so that a resumed run cannot take other views for its own."""
    record = folder / "synth.json"
    wanted = asdict(settings) | {"assets": [str(path.resolve()) for path in settings.assets]}
    del wanted["scenes"], wanted["device"], wanted["workers"]
    wanted = json.loads(json.dumps(wanted))
    if not record.exists():
        with atomic_path(record) as unfinished:
            unfinished.write_text(json.dumps(wanted, indent=2))
    try:
        earlier = dict(json.loads(record.read_bytes()))
    except (ValueError, TypeError) as error:
        raise UnshadeError(f"{record}: not the record of an `unshade synth` run") from error
    if changed := {name: earlier.get(name) for name in wanted if earlier.get(name) != wanted[name]}:
        raise other_settings(folder, changed)
