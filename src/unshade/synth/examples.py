"""Turns rendered views into finished photos with labels, in the sample layout."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from unshade.datasets.folders import write_sample
from unshade.datasets.renders import photograph, view_files
from unshade.datasets.textures import TextureAtlas
from unshade.datasets.views import VIEW_SUFFIX, View


def write_examples(views: Path, folder: Path, atlas: TextureAtlas, seed: int) -> None:
    for path in tqdm(view_files(views), unit="photo", disable=None):
        view, name = View.load(path), path.name.removesuffix(VIEW_SUFFIX)
        height, width = view.depth.shape
        rng = np.random.default_rng([seed, *name.encode()])
        write_sample(photograph(view, atlas, (width, height), rng), folder, name)
