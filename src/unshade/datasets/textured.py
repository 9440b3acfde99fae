"""What the data sets share that make a new photo for each draw, with textures from an atlas."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from unshade.datasets.sample import LAYERS, Sample, Size
from unshade.datasets.textures import TextureAtlas


class TexturedSource(ABC):
    layers: tuple[str, ...] = LAYERS

    def __init__(self, files: list[Path], atlas: TextureAtlas) -> None:
        self.files, self.atlas = files, atlas

    def __len__(self) -> int:
        return len(self.files)

    def draw(self, index: int, size: Size, rng: np.random.Generator) -> Sample:
        sample = self.variation(self.files[index], size, rng)
        return sample.mirrored() if rng.random() < 0.5 else sample

    @abstractmethod
    def variation(self, file: Path, size: Size, rng: np.random.Generator) -> Sample: ...
