"""Finds a model by name or folder."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from unshade.core.errors import UnshadeError
from unshade.models.base import Model
from unshade.models.joint import ONNX_NAME, JointModel

MODELS: dict[str, Callable[[], Model]] = {"joint": JointModel}


def load_model(name: str | os.PathLike[str] = "joint") -> Model:
    """A packaged model by name, or the one in a folder written by `unshade train`. It is cached."""
    if isinstance(name, str) and name in MODELS:
        return _packaged(name)
    path = Path(name) / ONNX_NAME
    if not path.is_file():
        raise UnshadeError(
            f"{os.fspath(name)}: not a model; give {' or '.join(MODELS)}, "
            "or the folder of a finished `unshade train` run"
        )
    return _trained(path.resolve(), path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _packaged(name: str) -> Model:
    return MODELS[name]()


@lru_cache(maxsize=2)
def _trained(path: Path, modified: int) -> Model:  # a new export must not hit the cache
    return JointModel(path, path.parent.name)
