"""Real photos with a model's layers for labels, under added light and textures.

The labels alone would teach a model what it knows already. What is added is labelled exactly, so
it learns to keep a real albedo under new shadows, and a real shading under new patterns.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform
from unshade.core.geometry import normalise
from unshade.datasets import camera
from unshade.datasets.dapple import SIDE, shadow_of_screen
from unshade.datasets.folders import framed
from unshade.datasets.palette import light_colour
from unshade.datasets.sample import Sample, Size
from unshade.datasets.textured import TexturedSource
from unshade.datasets.textures import TextureAtlas
from unshade.io.layer_files import holds_layers, is_ours, load
from unshade.io.picture_layers import set_name


def layer_files(folder: Path) -> list[Path]:
    """One name for each photo, also where its layers are several pictures."""
    found = (path for path in folder.rglob("[!.]*.*") if path.is_file() and is_ours(path))
    return sorted({set_name(path) for path in found if holds_layers(path)})


class ModelLabelled(TexturedSource):
    def variation(self, file: Path, size: Size, rng: np.random.Generator) -> Sample:
        saved = load(file)
        image, shading = (layer / saved.origin.white for layer in (saved.image, saved.shading))
        sample = framed(Sample(image, saved.albedo, shading, saved.normals, saved.alpha), size, rng)
        assert sample.albedo is not None and sample.shading is not None
        assert sample.normals is not None
        albedo, shading = sample.albedo.clip(1e-3, 1), sample.shading.clip(0) + 1e-4
        gloss = (sample.image - albedo * shading).clip(0)
        if rng.random() < 0.3:
            albedo = papered(albedo, sample.normals, self.atlas, rng)
        if rng.random() < 0.5:
            shading = sunlit(shading, sample.normals, rng)
        ungraded = shading * np.exp(rng.normal(0, 0.1, 3)).astype(np.float32)
        image, albedo, shading = camera.shoot(albedo, ungraded, gloss, rng)
        # A model's edges are soft, and must not be taught as if they were true.
        return replace(sample, image=image, albedo=albedo, shading=shading, sharp_normals=False)


def papered(albedo: Array, normals: Array, atlas: TextureAtlas, rng: np.random.Generator) -> Array:
    """With a texture round one point, on whatever faces as that point does."""
    x, y = _places(albedo)
    point = tuple(rng.integers(x.shape))
    near = (abs(x - x[point]) < rng.uniform(0.1, 0.4)) & (abs(y - y[point]) < rng.uniform(0.1, 0.4))
    cover = near * (40 * (normals @ normals[point] - 0.94)).clip(0, 1)
    tiles, texture = log_uniform(rng, 1, 5), np.full(x.shape, rng.integers(len(atlas.sides)))
    paper = atlas.look_up(texture, tiles * x, tiles * y, np.full_like(x, tiles / max(x.shape)))
    return albedo + cover[..., None] * (paper.clip(0.01, 0.9) - albedo)


def sunlit(shading: Array, normals: Array, rng: np.random.Generator) -> Array:
    """With one more light, through blinds or leaves. Without depth, their shadow lies flat."""
    axes = np.linalg.qr(rng.normal(size=(2, 2)))[0] * SIDE * np.exp(rng.normal(0, 0.4, (2, 1)))
    x, y = _places(shading)
    u, v = (a * x + b * y for a, b in axes.astype(np.float32))
    through = shadow_of_screen(u, v, rng)
    facing = normals @ normalise(rng.normal([0, 0.5, 0.6], 0.7).astype(np.float32))
    light = light_colour(rng, (3200, 7000), vivid=0.04) * np.median(shading)
    light *= log_uniform(rng, 1, 5)
    return shading + (through * facing.clip(0))[..., None] * light.astype(np.float32)


def _places(layer: Array) -> tuple[Array, Array]:  # each pixel's x and y, in longer sides
    y, x = np.indices(layer.shape[:2], np.float32) / max(layer.shape[:2])
    return x, y
