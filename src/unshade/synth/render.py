"""Picks a stage's cameras, and turns traced paths into a denoised View."""

import cv2
import numpy as np

from unshade.core.colour import linear_to_srgb, quantise
from unshade.core.geometry import normalise
from unshade.datasets.views import LAMPS, UV_STEPS_PER_METRE, View
from unshade.synth.denoise import denoiser_for
from unshade.synth.stage import BACKDROP, Camera, Stage
from unshade.synth.tracer import Tracer

CAMERA_TRIES = 6
FLOAT16_MAX = 6e4


def pick_camera(stage: Stage, tracer: Tracer) -> Camera:
    """The best of a few proposals: not in or against something, and with much to see."""

    def merit(camera: Camera) -> float:
        distance, material = tracer.probe(camera, 32, 24)
        shares = np.bincount(material) / material.size
        variety = -(shares * np.log(shares + 1e-9)).sum()
        return float(min(variety, 2) - 8 * (distance < 0.7).mean() + stage.rng.normal(0, 0.3))

    return max((stage.propose_camera() for _ in range(CAMERA_TRIES)), key=merit)


def render_view(
    stage: Stage, tracer: Tracer, camera: Camera, size: tuple[int, int], samples: int
) -> View:
    seed = int(stage.rng.integers(1 << 31))
    # The denoiser keeps the edges that its albedo shows. A grey per material marks them all.
    greys = stage.rng.uniform(0.5, 1, len(stage.materials))
    greys[BACKDROP] = 0
    paths = tracer.trace(camera, size, samples, seed, greys)
    cleaned = denoiser_for(*size[::-1]).clean(paths.noisy, paths.grey, paths.normals)
    cleaned[LAMPS] += paths.glow
    cleaned = cleaned.clip(0, FLOAT16_MAX).astype(np.float16)

    return View(
        light=cleaned[:3],
        gloss=cleaned[3],
        albedo=quantise(linear_to_srgb(paths.albedo), np.uint8),
        materials=paths.materials,
        coverage=quantise(paths.coverage, np.uint8),
        uv=np.rint(paths.place * UV_STEPS_PER_METRE).astype(np.int32)[..., :2].astype(np.int16),
        normals=np.rint(127 * normalise(cv2.transform(paths.normals, camera.axes()))).astype("i1"),
        depth=paths.place[..., 2].astype(np.float16),
        surfaces=np.array([material.surface for material in stage.materials], np.uint8),
        colours=np.array([material.colour for material in stage.materials], np.float32),
        focal=np.array(camera.focal(*size), np.float32),
    )
