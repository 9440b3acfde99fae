"""Split a photo into albedo, coloured shading and surface normals."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unshade.core.decomposition import Decomposition
    from unshade.core.errors import UnshadeError
    from unshade.edit import Recipe, render, select
    from unshade.io.layer_files import load
    from unshade.models.colourful import colorful_shading
    from unshade.models.registry import load_model
    from unshade.pipeline import decompose
    from unshade.sequence.api import Clip

# ONNX Runtime would keep a device id and report to its makers. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.6.1"
__all__ = [
    "Clip",
    "Decomposition",
    "Recipe",
    "UnshadeError",
    "colorful_shading",
    "decompose",
    "load",
    "load_model",
    "render",
    "select",
]

# Imported on first use, so that the command line starts without NumPy.
_HOMES = {
    "Clip": "sequence.api",
    "Decomposition": "core.decomposition",
    "Recipe": "edit",
    "UnshadeError": "core.errors",
    "colorful_shading": "models.colourful",
    "decompose": "pipeline",
    "load": "io.layer_files",
    "load_model": "models.registry",
    "render": "edit",
    "select": "edit",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unshade' has no attribute {name!r}")
    return getattr(import_module(f"unshade.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
