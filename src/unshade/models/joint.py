"""The default model, run by ONNX Runtime."""

import hashlib
import json
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError, check_version
from unshade.models.base import Prediction
from unshade.models.options import PACKAGED
from unshade.models.providers import open_session, providers

ONNX_VERSION = 1
ONNX_NAME = "joint.onnx"
WORKING_PIXELS = 512 * 384  # what new exports ask to be run at


def _sha256(path: Path) -> str:
    # Two long calls, because each one has to win the interpreter back from ONNX Runtime.
    return hashlib.sha256(path.read_bytes()).hexdigest()


class JointModel:
    def __init__(
        self, path: Path = PACKAGED / ONNX_NAME, name: str = "joint", device: str = "auto"
    ) -> None:
        self.path, self.name = path, name
        chosen = providers(device)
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
        if device != "auto" and self.session.get_providers()[0] != chosen[0][0]:
            raise UnshadeError(f"device: ONNX Runtime could not start {device}")
        check_version(path, self.description["version"], ONNX_VERSION)

    def checksum(self) -> str:
        return self._checksum

    def working_size(self, height: int, width: int) -> tuple[int, int]:
        """The same area for every photo, in its own shape as far as a two-patch strip allows."""
        patch = self.description["multiple"]
        patches = self.description["pixels"] / patch**2
        rows = min(max(math.sqrt(patches * height / width), 2), patches / 2)
        return patch * round(rows), patch * round(patches / rows)

    def predict(self, image: Array) -> Prediction:
        return Prediction(
            *self.session.run(None, {"image": np.ascontiguousarray(image, np.float32)})
        )
