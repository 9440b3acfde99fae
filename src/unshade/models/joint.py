"""The default model, run by ONNX Runtime."""

import hashlib
import json
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError, check_version
from unshade.core.geometry import normalise
from unshade.core.resample import size_in_multiples
from unshade.models.base import Prediction
from unshade.models.dark_colours import restore_dark_colours
from unshade.models.options import PACKAGED, ModelOptions
from unshade.models.providers import open_session, providers

ONNX_VERSION = 1
ONNX_NAME = "joint.onnx"
WORKING_PIXELS = 512 * 384  # what new exports ask to be run at
MAX_RESOLUTION = 1024  # twice what it learnt at; attention's memory grows with the fourth power
DEFAULTS = ModelOptions()


def _sha256(path: Path) -> str:
    # Two long calls, because each one has to win the interpreter back from ONNX Runtime.
    return hashlib.sha256(path.read_bytes()).hexdigest()


class JointModel:
    def __init__(
        self,
        path: Path = PACKAGED / ONNX_NAME,
        name: str = "joint",
        options: ModelOptions = DEFAULTS,
    ) -> None:
        self.path, self.name, self.options = path, name, options
        if options.resolution and options.resolution > MAX_RESOLUTION:
            raise UnshadeError(
                f"resolution: {name} takes at most {MAX_RESOLUTION}, not {options.resolution}"
            )
        chosen = providers(options.device)
        try:
            with ThreadPoolExecutor(1) as spare_core:
                hashing = spare_core.submit(_sha256, path)
                self.session = open_session(path, chosen)
            self._checksum = hashing.result()
            self.description = json.loads(
                self.session.get_modelmeta().custom_metadata_map["unshade"]
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise UnshadeError(f"{path}: not a whole model written by `unshade train`") from error
        if options.device != "auto" and self.session.get_providers()[0] != chosen[0][0]:
            raise UnshadeError(f"device: ONNX Runtime could not start {options.device}")
        check_version(path, self.description["version"], ONNX_VERSION)

    def checksum(self) -> str:
        if not (self.options.resolution or self.options.mirror):
            return self._checksum
        asked = self._checksum, self.options.resolution, self.options.mirror
        return hashlib.sha256(repr(asked).encode()).hexdigest()

    def working_size(self, height: int, width: int) -> tuple[int, int]:
        """By default one area for all photos, each in its shape as far as two patches allow."""
        patch = self.description["multiple"]
        if self.options.resolution:
            height, width = size_in_multiples(height, width, self.options.resolution, patch)
            return max(height, 2 * patch), max(width, 2 * patch)
        patches = self.description["pixels"] / patch**2
        rows = min(max(math.sqrt(patches * height / width), 2), patches / 2)
        return patch * round(rows), patch * round(patches / rows)

    def predict(self, image: Array) -> Prediction:
        image = np.ascontiguousarray(image, np.float32)
        found = self._both_ways(image) if self.options.mirror else self._run(image)
        return Prediction(*restore_dark_colours(image, found.albedo, found.shading), found.normals)

    def _both_ways(self, image: Array) -> Prediction:
        plain = self._run(image)
        albedo, shading, normals = (layer[:, ::-1] for layer in self._run(image[:, ::-1])[:3])
        # Geometric means, so that the two layers still multiply to the photo.
        return Prediction(
            np.sqrt(plain.albedo * albedo),
            np.sqrt(plain.shading * shading),
            normalise(plain.normals + normals * np.array([-1, 1, 1], np.float32)),
        )

    def _run(self, image: Array) -> Prediction:
        return Prediction(*self.session.run(None, {"image": np.ascontiguousarray(image)}))
