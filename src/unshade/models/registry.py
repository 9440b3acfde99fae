"""Finds a model by name or folder."""

import os
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Self

from unshade.core.errors import UnshadeError, needs_extra
from unshade.models.base import Model
from unshade.models.joint import ONNX_NAME, JointModel
from unshade.models.options import RELEASED_CONFIG, RELEASED_FOLDER, ModelOptions

# Those that need torch: the module in this package, and the class in it.
SAMPLED = {"diffusion": "DiffusionModel", "marigold": "MarigoldModel"}
NAMES = ("joint", *SAMPLED)


class Choice(NamedTuple):
    """A model that is not loaded yet."""

    name: str | os.PathLike[str] = "joint"
    options: ModelOptions = ModelOptions()

    def load(self) -> Model:
        if isinstance(self.name, str) and self.name in NAMES:
            return _loaded(self.name, self.options, self.name, None)
        folder = Path(self.name).resolve()
        for kind, file in (("joint", ONNX_NAME), ("diffusion", RELEASED_CONFIG)):
            if (folder / file).is_file():
                made = folder, (folder / file).stat().st_mtime_ns  # a new export misses the cache
                return _loaded(kind, self.options, folder.name, made)
        raise UnshadeError(
            f"{os.fspath(self.name)}: not a model; give {', '.join(NAMES)}, "
            "or the folder of a finished `unshade train` run"
        )

    def absolute(self) -> Self:
        """The same from any working folder."""
        places = {name: getattr(self.options, name) for name in ("weights", "base")}
        if self.name == "diffusion":
            places["weights"] = places["weights"] or RELEASED_FOLDER
        found = {k: os.path.abspath(v) for k, v in places.items() if v and os.path.isdir(v)}
        name = self.name if self.name in NAMES else os.path.abspath(self.name)
        return self._replace(name=name, options=replace(self.options, **found))


def load_model(name: str | os.PathLike[str] = "joint", **options: Any) -> Model:
    """A model by name, or the one in a folder written by `unshade train`. It is cached.

    The options are `ModelOptions`' fields.
    """
    if "layers" in options:
        options["layers"] = tuple(options["layers"])
    options |= {key: os.fspath(options[key]) for key in ("weights", "base") if options.get(key)}
    return Choice(name, ModelOptions(**options)).load()


@lru_cache(maxsize=2)
def _loaded(kind: str, options: ModelOptions, name: str, made: tuple[Path, int] | None) -> Model:
    if kind == "joint":
        if odd := [
            key for key, value in vars(options).items() if value != getattr(ModelOptions, key)
        ]:
            raise UnshadeError(f"{odd[0]} is an option of {' and '.join(SAMPLED)}, not of {name}")
        return JointModel(made[0] / ONNX_NAME, name) if made else JointModel()
    if made and options.weights:
        raise UnshadeError(f"{name} is a folder of weights already; leave out weights")
    try:
        adapter = getattr(import_module(f"unshade.models.{kind}"), SAMPLED[kind])
    except ModuleNotFoundError as error:
        raise needs_extra(f"the model {name}", error.name, "diffusion") from error
    return adapter(replace(options, weights=str(made[0])) if made else options, name)
