"""Picks a stage's cameras, and turns traced paths into a denoised View."""

import numpy as np
import pyoidn

from unshade.core.arrays import Array
from unshade.core.colour import linear_to_srgb, quantise
from unshade.core.geometry import normalise
from unshade.datasets.views import LAMPS, UV_STEPS_PER_METRE, View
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
    paths = tracer.trace(camera, *size, samples, seed=int(stage.rng.integers(1 << 31)))
    materials, is_main = _two_commonest(paths.material)
    count = is_main.sum(-1, dtype=np.float32)
    surface = (
        np.einsum("chws,hws->hwc", paths.surface, is_main.astype(np.float32)) / count[..., None]
    )

    # The denoiser keeps the edges that its albedo shows. A grey per material marks them all.
    greys = stage.rng.uniform(0.5, 1, len(stage.materials)).astype(np.float32)
    greys[BACKDROP] = 0
    guide = np.repeat(greys[paths.material].mean(-1, keepdims=True), 3, axis=-1)
    *light, gloss = (_denoise(noisy, guide, paths.normals) for noisy in (*paths.light, paths.gloss))
    glow = np.array([material.glow for material in stage.materials], np.float32)
    light[LAMPS] += glow[paths.material].mean(-1, keepdims=True)

    return View(
        light=np.stack(light).clip(0, FLOAT16_MAX).astype(np.float16),
        gloss=gloss.clip(0, FLOAT16_MAX).astype(np.float16),
        albedo=quantise(linear_to_srgb(surface[..., :3]), np.uint8),
        materials=materials,
        coverage=quantise(count / samples, np.uint8),
        uv=np.rint(surface[..., 3:5] * UV_STEPS_PER_METRE).astype(np.int64).astype(np.int16),
        normals=np.rint(127 * normalise(paths.normals @ camera.axes().T)).astype(np.int8),
        depth=surface[..., 5].astype(np.float16),
        surfaces=np.array([material.surface for material in stage.materials], np.uint8),
        colours=np.array([material.colour for material in stage.materials], np.float32),
        focal=np.array(camera.focal(*size), np.float32),
    )


def _two_commonest(material: Array) -> tuple[Array, Array]:  # [H, W, S] -> [H, W, 2], [H, W, S]
    """Each pixel's two commonest materials, and which of its paths met the first."""
    pair = np.repeat(material[..., :1], 2, axis=-1)
    mixed = (material != material[..., :1]).any(-1)
    met = material[mixed]
    votes = (met[:, :, None] == met[:, None]).sum(-1)
    main = np.take_along_axis(met, votes.argmax(-1)[:, None], -1)
    second = np.take_along_axis(met, (votes * (met != main)).argmax(-1)[:, None], -1)
    pair[mixed] = np.concatenate([main, second], -1)
    return pair, material == pair[..., :1]


def _denoise(noisy: Array, guide: Array, normals: Array) -> Array:
    if not noisy.any():
        return np.zeros_like(guide)
    clean = pyoidn.denoise(noisy * guide, guide, normals, hdr=True, clean_aux=True, quality="fast")
    return np.where(guide > 0, clean / np.maximum(guide, 1e-6), 0)
