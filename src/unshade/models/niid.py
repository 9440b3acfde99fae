"""NIID-Net (Luo et al., 2020): grey shading from normals and lighting, then one light colour."""

import hashlib
from pathlib import Path

import numpy as np
import torch

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.core.resample import size_in_multiples
from unshade.models import niid_weights
from unshade.models.base import Prediction
from unshade.models.colourful import colorful_shading
from unshade.models.hardware import placement
from unshade.models.options import NIID_NAME, PACKAGED, RESOLUTION, ModelOptions
from unshade.nets.dinov2 import PATCH


class NiidModel:
    def __init__(self, options: ModelOptions, name: str = "niid") -> None:
        self.name, self.options = name, options
        self.path = Path(options.weights or PACKAGED, NIID_NAME)
        self.resolution = options.resolution or RESOLUTION
        self.device, self.dtype = placement(options)
        weights = niid_weights.load(self.path)
        if all(run["stage"] == "normals" for run in weights.runs):
            raise UnshadeError(f"{self.path}: knows only normals so far; go on with niid-warm-up")
        self.network = weights.network.to(self.device).eval()

    def checksum(self) -> str:
        choices = self.resolution, self.options.gray_shading, self.dtype
        return hashlib.sha256(self.path.read_bytes() + repr(choices).encode()).hexdigest()

    def working_size(self, height: int, width: int) -> tuple[int, int]:
        return size_in_multiples(height, width, self.resolution, 2 * PATCH)

    @torch.inference_mode()
    def predict(self, image: Array) -> Prediction:
        pixels = torch.from_numpy(image).permute(2, 0, 1)[None].to(self.device)
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            layers = self.network(pixels)
        albedo, shading, normals = (x[0].permute(1, 2, 0).cpu().numpy() for x in layers[:3])
        if self.options.gray_shading or not np.isfinite(albedo * shading).all():  # refused later
            return Prediction(albedo, np.repeat(shading, 3, axis=2), normals)
        return Prediction(*colorful_shading(image, albedo, shading)[:2], normals)
