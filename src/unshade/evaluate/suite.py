"""What scoring asks of a data set."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from unshade.core.arrays import Array
from unshade.core.resample import resize
from unshade.datasets.sample import Sample
from unshade.io.spaces import Space
from unshade.metrics.normals import AnglePool, angles

type Layers = dict[str, Array]  # any of linear albedo, shading and normals, at any size
type Predict = Callable[[Path, Space | None], Layers]


class Suite(ABC):
    name: str
    description: str
    space: Space | None = None  # of its photos, if their files do not say it

    def __init__(self, folder: Path) -> None:
        self.folder, self.angles = folder, AnglePool()

    @abstractmethod
    def images(self) -> list[Path]:
        """Empty if the folder is not in its layout."""

    @abstractmethod
    def score(self, image: Path, predicted: Layers) -> tuple[dict[str, float], Sample]:
        """Measures to average over the images, and the labels to show."""

    def pooled(self) -> dict[str, float]:
        """Measures over the pixels of all images. They replace averages of the same name."""
        return self.angles.summary()

    def score_normals(
        self, predicted: Array, truth: Array, mask: Array | bool = True
    ) -> dict[str, float]:
        labelled = truth.any(axis=2) & mask
        errors = angles(resize(predicted, *labelled.shape)[labelled], truth[labelled])
        own = AnglePool()
        for pool in (own, self.angles):
            pool.add(errors)
        return own.summary()


def case_name(image: Path) -> str:
    """What predictions for a photo are named after. MIT's photos all have one name."""
    return image.parent.name if image.stem == "diffuse" else image.stem
