"""A folder in the sample layout, as a suite."""

from pathlib import Path

import numpy as np

from unshade.core.resample import resize
from unshade.datasets.folders import image_files, read_sample
from unshade.datasets.sample import Sample
from unshade.evaluate.protocols import PROTOCOLS
from unshade.evaluate.suite import Layers, Suite


class Samples(Suite):
    def __init__(self, folder: Path, protocol: str = "auto") -> None:
        super().__init__(folder)
        named = folder.resolve().name if protocol == "auto" else protocol
        self.name = named if named in PROTOCOLS else "standard"
        self.description = PROTOCOLS[self.name].description

    def images(self) -> list[Path]:
        return image_files(self.folder)

    def score(self, image: Path, predicted: Layers) -> tuple[dict[str, float], Sample]:
        sample = read_sample(image)
        size = sample.image.shape[:2]
        mask = np.ones(size, np.float32) if sample.mask is None else sample.mask
        colours = {
            name: resize(layer, *size) for name, layer in predicted.items() if name != "normals"
        }
        scores = PROTOCOLS[self.name].score(colours, sample, np.repeat(mask[..., None], 3, axis=2))
        if "normals" in predicted and sample.normals is not None:
            inside = resize(mask, *sample.normals.shape[:2]) > 0
            scores |= self.score_normals(predicted["normals"], sample.normals, inside)
        return scores, sample
