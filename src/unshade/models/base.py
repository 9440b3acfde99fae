"""What the pipeline asks of a model."""

from typing import NamedTuple, Protocol, runtime_checkable

from unshade.core.arrays import Array


class Prediction(NamedTuple):
    albedo: Array  # [h, w, 3] linear, at any scale
    shading: Array  # [h, w, 3] linear, at any scale
    normals: Array  # [h, w, 3] x right, y up, z towards the viewer
    uncertainty: Array | None = None  # [h, w, 3] for those three, from a model that draws samples


@runtime_checkable
class Model(Protocol):
    name: str

    def checksum(self) -> str:
        """The SHA-256 of its weights, and of any options that change its results."""
        ...

    def working_size(self, height: int, width: int) -> tuple[int, int]:
        """The height and width at which it wants to see a photo of this size."""
        ...

    def predict(self, image: Array) -> Prediction:  # [h, w, 3] linear, in 0..1
        ...
