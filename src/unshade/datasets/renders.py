"""Labelled photos from `unshade synth`'s views: new textures, lights and camera for each draw."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import choose, log_uniform
from unshade.core.colour import luminance
from unshade.core.geometry import normalise
from unshade.datasets import camera
from unshade.datasets.dapple import dapple
from unshade.datasets.dressing import BRIGHTEST, choose_looks, dress
from unshade.datasets.framing import Framing, random_framing
from unshade.datasets.palette import light_colour
from unshade.datasets.sample import Sample, Size
from unshade.datasets.textured import TexturedSource
from unshade.datasets.textures import TextureAtlas
from unshade.datasets.views import LAMPS, SKY, SUN, VIEW_SUFFIX, Surface, View

# Which of sun, sky and lamps are on, and how often. A weak sky is dusk, or a hard studio light.
LIGHTING_ODDS = {
    (1, 1, 0): 3.2,
    (0, 1, 0): 2.2,
    (1, 1, 1): 1,
    (0, 1, 1): 1.8,
    (0, 0.04, 1): 1.2,
    (0, 0.003, 1): 0.8,
    (1, 0.2, 0): 0.6,
}
BRIGHTEST_LABEL = 3  # albedo times shading, where the photo clips at 1
WINDOW_SHADING = 1.2


def view_files(folder: Path) -> list[Path]:
    return sorted(folder.rglob(f"[!.]*{VIEW_SUFFIX}"))


class Renders(TexturedSource):
    def variation(self, file: Path, size: Size, rng: np.random.Generator) -> Sample:
        view = View.load(file)
        framing = random_framing(view.depth.shape, size, rng, float(view.focal))
        return photograph(view, self.atlas, framing, rng)


def photograph(
    view: View, atlas: TextureAtlas, framing: Framing, rng: np.random.Generator
) -> Sample:
    view = view.cropped(*framing.window)
    dressed = dress(view, atlas, choose_looks(view, atlas, rng))
    lights, backdrop_shading = mix_lights(view, rng)
    if rng.random() < 0.15:
        view = replace(view, light=view.light.astype(np.float32))
        view.light[SUN if lights[SUN].any() else LAMPS] *= cv2.merge([dapple(view, rng)] * 3)
    # Shrink the product, as a lens does, and take the shading from that: edges get no halo.
    layers = [*map(framing.colours, illuminate(view, dressed, lights, backdrop_shading))]
    layers.append(framing.normals(view.normals.astype(np.float32)))
    depth = framing.colours(view.depth.astype(np.float32))
    layers[-1][depth == 0] = (0, 0, 127)  # the sky faces any camera
    if rng.random() < 0.05:
        layers = camera.defocus(layers, depth, rng)
    albedo, matte, gloss, normals = layers
    ungraded = matte / albedo + 1e-4
    image, albedo, shading = camera.shoot(albedo, ungraded, gloss, rng)
    materials = framing.numbers(np.ascontiguousarray(view.materials[..., 0]))
    _limit_to_knowable(albedo, shading, (view.surfaces == Surface.BACKDROP).take(materials))
    return Sample(image, albedo, shading, normalise(normals), materials=materials)


def _limit_to_knowable(albedo: Array, shading: Array, outside: Array) -> None:
    """In place. A clipped photo barely shows how bright a sun patch is, and a window not at all."""
    light = shading[outside]
    view = np.minimum(albedo[outside] * light, 1)
    light /= np.maximum(luminance(light) / WINDOW_SHADING, 1)[:, None]
    albedo[outside] = pane = np.minimum(view / light, BRIGHTEST)
    shading[outside] = view / pane
    product = albedo * shading
    over = luminance(product) > BRIGHTEST_LABEL
    blown = product[over]
    # Only as far as every channel stays clipped.
    excess = np.minimum(luminance(blown) / BRIGHTEST_LABEL, blown.min(axis=1))
    shading[over] /= np.maximum(excess, 1)[:, None]


def illuminate(
    view: View, dressed: tuple[Array, Array, Array], lights: Array, backdrop_shading: Array
) -> tuple[Array, Array, Array]:
    """The albedo, the matte picture and the gloss on top of it, each linear [H, W, 3]."""
    main, second, glossiness = dressed
    shading = np.zeros_like(main)
    for group, colour in zip(view.light, lights, strict=True):
        if colour.any():
            shading += cv2.transform(group.astype(np.float32, copy=False), np.diag(colour))
    # OpenCV's merging, masking and blending are several times faster than NumPy's broadcasts.
    gloss = cv2.transform(view.gloss * cv2.merge([glossiness] * 3), lights.T)
    lit = []
    for part, material in zip((main, second), np.unstack(view.materials, axis=2), strict=True):
        outside = (view.surfaces == Surface.BACKDROP).take(material).view(np.uint8)
        backdrop = cv2.transform(part, np.diag(backdrop_shading))
        lit.append(cv2.copyTo(backdrop, outside, part * shading))
    share = view.coverage * np.float32(1 / 255)
    albedo, matte = (cv2.blendLinear(a, b, share, 1 - share) for a, b in ((main, second), lit))
    return albedo, matte, gloss


def mix_lights(view: View, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each light group's colour and strength [3, 3], and the shading of what lies outside [3]."""
    coarse = luminance(view.light[:, ::8, ::8].astype(np.float32)).reshape(3, -1)
    typical = np.percentile(coarse, 70, axis=1) + 0.004
    # Few views have sun patches in sight, so those that do use them more often.
    sunny = 2.5 if (coarse[SUN] > 0.15).mean() > 0.01 else 0.5
    odds = {mix: weight * (sunny if mix[SUN] else 1) for mix, weight in LIGHTING_ODDS.items()}
    strengths = np.array(choose(rng, odds)) * [
        log_uniform(rng, 2, 22),
        1 / typical[SKY],
        log_uniform(rng, 0.3, 2) / typical[LAMPS],
    ]
    colours = [
        light_colour(rng, (3600, 6800), vivid=0.02),
        light_colour(rng, (5000, 10_000), vivid=0.04),
        light_colour(rng, (2100, 7000), vivid=0.1),
    ]
    lights = strengths[:, None] * colours
    cast = coarse.clip(0, 4 * typical[:, None]).mean(1) @ lights + 1e-6
    white_balance = (luminance(cast) / cast) ** rng.choice(
        [0, rng.uniform(0.3, 1), 1], p=[0.3, 0.5, 0.2]
    )
    lights = (lights * white_balance).astype(np.float32)
    # Photographers often pull windows down to where the view shows.
    return lights, lights[SKY] * log_uniform(rng, min(2 * typical[SKY], 1), 2)
