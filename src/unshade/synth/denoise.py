"""Open Image Denoise, on the device that traces the paths."""

from functools import cache

import numpy as np
import pyoidn

from unshade.core.arrays import Array
from unshade.synth.backend import on_gpu


class Denoiser:
    """For one image size. `pyoidn.denoise` reaches a GPU only through torch."""

    def __init__(self, height: int, width: int) -> None:
        cuda = on_gpu() and pyoidn.Device.is_cuda_available()
        kind = pyoidn.OIDN_DEVICE_TYPE_CUDA if cuda else pyoidn.OIDN_DEVICE_TYPE_CPU
        self.device = pyoidn.Device(kind)
        self.device.commit()
        self.filter, self.buffers = pyoidn.Filter(self.device), {}
        for name in ("color", "albedo", "normal", "output"):
            buffer = pyoidn.Buffer(self.device, 12 * height * width, pyoidn.OIDN_STORAGE_DEVICE)
            self.filter.set_image(name, buffer, pyoidn.OIDN_FORMAT_FLOAT3, width, height)
            self.buffers[name] = buffer
        self.filter.set_bool("hdr", True)
        self.filter.set_bool("cleanAux", True)
        self.filter.set_quality(pyoidn.OIDN_QUALITY_HIGH if cuda else pyoidn.OIDN_QUALITY_FAST)
        self.filter.commit()

    def clean(self, images: Array, guide: Array, normals: Array) -> Array:
        """`images` are [N, H, W, 3]. They keep the edges of `guide` and `normals` [H, W, 3]."""
        self._write("albedo", guide)
        self._write("normal", normals)
        cleaned = np.zeros(images.shape, np.float32)
        for noisy, result in zip(images, cleaned, strict=True):
            if noisy.max() > 0:
                self._write("color", noisy * guide)
                self.filter.execute()
                self.buffers["output"].read(0, result.nbytes, result)
        if error := self.device.get_error():
            raise RuntimeError(f"Open Image Denoise failed: {error}")
        cleaned *= (guide > 0) / np.maximum(guide, 1e-6)
        return cleaned

    def _write(self, name: str, image: Array) -> None:
        self.buffers[name].write(0, 4 * image.size, np.ascontiguousarray(image, np.float32))


denoiser_for = cache(Denoiser)
