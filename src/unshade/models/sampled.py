"""What the models that draw samples share: their size, their identity and the layers left out."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from torch import nn

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.core.resample import resize, size_in_multiples
from unshade.models.base import Prediction
from unshade.models.hardware import placement
from unshade.models.options import RESOLUTION, ModelOptions
from unshade.models.registry import load_model

MULTIPLE = 64
FINGERPRINT = 64  # values from each tensor


class Drawn(NamedTuple):
    layer: Array  # [h, w, 3] as in Prediction
    spread: Array | None  # [h, w] how far the samples differ


class SampledModel(ABC):
    def __init__(self, name: str, options: ModelOptions, resolution: int = RESOLUTION) -> None:
        if options.preset == "fast":
            options = replace(options, steps=options.steps or 1, samples=options.samples or 1)
        self.name, self.options = name, options
        self.resolution = options.resolution or resolution
        self.device, self.dtype = placement(options)

    @abstractmethod
    def draw(self, image: Array) -> dict[str, Drawn]:
        """Those of the chosen layers that it can make."""

    @abstractmethod
    def networks(self) -> Iterable[nn.Module]: ...

    def checksum(self) -> str:
        """Of the options and a sample of every tensor, because all of them are gigabytes."""
        anywhere = replace(
            self.options, weights=None, base=None, device="", preset="full", resolution=None
        )
        digest = hashlib.sha256(repr((anywhere, self.resolution, self.dtype)).encode())
        for network in self.networks():
            for tensor in network.state_dict().values():
                values = tensor.flatten()[:: 1 + tensor.numel() // FINGERPRINT]
                digest.update(values.float().cpu().numpy().tobytes())
        return digest.hexdigest()

    def working_size(self, height: int, width: int) -> tuple[int, int]:
        return size_in_multiples(height, width, self.resolution, MULTIPLE)

    def predict(self, image: Array) -> Prediction:
        drawn, size = self.draw(image), image.shape[:2]
        if not all(np.isfinite(layer).all() for layer, _ in drawn.values()):
            raise UnshadeError(
                f"the model {self.name} gave values that are not finite; try precision fp32"
            )
        layers: dict[str, Any] = {name: layer for name, (layer, _) in drawn.items()}
        if len(layers) < 3:
            joint = load_model()
            quick = joint.predict(resize(image, *joint.working_size(*size)))
            layers = {
                name: resize(getattr(quick, name), *size) for name in quick._fields[:3]
            } | layers
        for made, other in (("albedo", "shading"), ("shading", "albedo")):
            if made in drawn and other not in drawn:  # another model's would not match it
                layers[other] = (image + 1e-3) / (layers[made] + 1e-3)
        spreads = {name: spread for name, (_, spread) in drawn.items() if spread is not None}
        certain = np.zeros(size, np.float32)
        stacked = np.dstack([spreads.get(name, certain) for name in Prediction._fields[:3]])
        return Prediction(**layers, uncertainty=stacked if spreads else None)
