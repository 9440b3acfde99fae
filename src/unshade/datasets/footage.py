"""Labelled frames from the views of one shot: the same textures and exposure throughout."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from unshade.core.colour import decode_srgb, kelvin_to_rgb, linear_to_srgb, luminance, quantise
from unshade.core.geometry import normalise
from unshade.datasets.dressing import choose_looks, dress, plain_looks
from unshade.datasets.renders import illuminate, mix_lights
from unshade.datasets.sample import Sample
from unshade.datasets.textures import TextureAtlas
from unshade.datasets.views import SKY, SUN, Surface, View

NOISE = 0.003  # in sRGB values, a little under one 8-bit step
KELVINS = (7500, 3200)  # from a cool morning to a warm evening


def film(
    files: Sequence[Path], atlas: TextureAtlas, rng: np.random.Generator, changing_light: bool
) -> Iterator[Sample]:
    middle = View.load(files[len(files) // 2])
    looks = choose_looks(middle, atlas, rng)
    outside = middle.surfaces == Surface.BACKDROP  # a picture there would move with the camera
    looks[outside] = plain_looks(middle)[outside]
    lights, backdrop = mix_lights(middle, rng)
    if changing_light:
        lights[SUN] = np.maximum(lights[SUN], 4)
    _, matte, _ = illuminate(middle, dress(middle, atlas, looks), lights, backdrop)
    exposure = np.float32(0.6 / (np.percentile(luminance(matte), 90) + 1e-6))
    for path, kelvin in zip(files, np.geomspace(*KELVINS, len(files)), strict=True):
        view, gains = View.load(path), np.full((3, 3), exposure)
        if changing_light:
            gains *= kelvin_to_rgb(kelvin) / kelvin_to_rgb(6500)
            gains[SKY] *= rng.uniform(0.6, 1.2)  # passing clouds
        albedo, matte, gloss = illuminate(
            view, dress(view, atlas, looks), lights * gains, backdrop * gains[SKY]
        )
        encoded = linear_to_srgb(matte + gloss) + rng.normal(0, NOISE, matte.shape)
        image = decode_srgb(quantise(encoded, np.uint8))
        yield Sample(image, albedo, matte / albedo, normalise(view.normals.astype(np.float32)))
