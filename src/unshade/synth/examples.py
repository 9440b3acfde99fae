"""Turns rendered views into finished photos with labels, in the sample layout."""

from itertools import groupby
from pathlib import Path

import numpy as np

from unshade.core.progress import Bar
from unshade.datasets.folders import write_sample
from unshade.datasets.footage import film
from unshade.datasets.framing import Framing
from unshade.datasets.renders import photograph, view_files
from unshade.datasets.textures import TextureAtlas
from unshade.datasets.views import VIEW_SUFFIX, View
from unshade.synth.settings import SynthSettings


def write_examples(views: Path, folder: Path, atlas: TextureAtlas, settings: SynthSettings) -> None:
    if settings.moving:
        _write_shots(views, folder, atlas, settings)
        return
    for path in Bar(view_files(views), unit="photo", disable=None):
        view, name = View.load(path), path.name.removesuffix(VIEW_SUFFIX)
        height, width = view.depth.shape
        rng = np.random.default_rng([settings.seed, *name.encode()])
        write_sample(photograph(view, atlas, Framing((width, height)), rng), folder, name)


def _write_shots(views: Path, folder: Path, atlas: TextureAtlas, settings: SynthSettings) -> None:
    """A folder for each scene, with frames numbered from 0001."""
    for name, _ in groupby(view_files(views), lambda path: path.name.rpartition("-")[0]):
        files = [views / f"{name}-{view}{VIEW_SUFFIX}" for view in range(settings.views)]
        rng = np.random.default_rng([settings.seed, *name.encode()])
        frames = film(files, atlas, rng, changing_light=settings.moving == "light")
        for number, frame in enumerate(Bar(frames, name, len(files), disable=None), 1):
            write_sample(frame, folder / name, f"{number:04d}")
