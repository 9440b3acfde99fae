"""Starts Mitsuba on an NVIDIA GPU, or else on the processor. Import `dr` and `mi` from here."""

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

ON_GPU: bool = dr.has_backend(dr.JitBackend.CUDA)
if not ON_GPU and not (dr.has_backend(dr.JitBackend.LLVM) and dr.detail.llvm_version()[0] >= 19):
    raise UnshadeError(
        "rendering needs LLVM 19 or newer: install it (Debian: apt install libllvm19), "
        "or set DRJIT_LIBLLVM_PATH to the library"
    )
mi.set_variant("cuda_ad_rgb" if ON_GPU else "llvm_ad_rgb")

__all__ = ["ON_GPU", "dr", "mi"]
