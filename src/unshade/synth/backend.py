"""Import `dr` and `mi` from here, and call `start` before using them."""

import ctypes.util
import os

from unshade.core.errors import UnshadeError

# Dr.Jit takes whichever LLVM it finds first, and aborts the process on LLVM 15.
for _name in ("LLVM-21", "LLVM-20", "LLVM-19"):
    if _library := ctypes.util.find_library(_name):
        os.environ.setdefault("DRJIT_LIBLLVM_PATH", _library)
        break

import drjit as dr  # noqa: E402
import mitsuba as mi  # noqa: E402

__all__ = ["dr", "mi", "on_gpu", "start"]


def start(device: str = "cpu") -> None:
    if device == "cuda":
        if not dr.has_backend(dr.JitBackend.CUDA):
            raise UnshadeError("device: cuda needs an NVIDIA GPU and its driver")
    elif not (dr.has_backend(dr.JitBackend.LLVM) and dr.detail.llvm_version()[0] >= 19):
        raise UnshadeError(
            "rendering needs LLVM 19 or newer: install it (Debian: apt install libllvm19), "
            "or set DRJIT_LIBLLVM_PATH to the library"
        )
    mi.set_variant("cuda_ad_rgb" if device == "cuda" else "llvm_ad_rgb")


def on_gpu() -> bool:
    return bool(mi.variant() == "cuda_ad_rgb")
