"""Finds a model by name or folder."""

import os
from dataclasses import fields, replace
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

from unshade.core.errors import UnshadeError, needs_extra
from unshade.models.base import Model
from unshade.models.joint import ONNX_NAME, JointModel
from unshade.models.options import (
    NIID_NAME,
    PACKAGED,
    RELEASED_CONFIG,
    RELEASED_FOLDER,
    ModelOptions,
)


class Kind(NamedTuple):
    adapter: str  # by name, because most need torch
    extra: str
    options: set[str]  # that it takes
    folder: Path | None = None  # of its weights, if they are packaged


SAMPLING = {option.name for option in fields(ModelOptions)} - {"gray_shading", "mirror"}
NIID_OPTIONS = {"resolution", "device", "precision", "gray_shading"}
KINDS = {
    "joint": Kind("joint:JointModel", "", {"device", "resolution", "mirror"}, PACKAGED),
    "niid": Kind("niid:NiidModel", "niid", NIID_OPTIONS, PACKAGED),
    "diffusion": Kind("diffusion:DiffusionModel", "diffusion", SAMPLING),
    "diffusion-small": Kind(
        "diffusion:DiffusionModel",
        "diffusion",
        SAMPLING - {"weights", "base"},
        PACKAGED / "diffusion-small",
    ),
    "marigold": Kind("marigold:MarigoldModel", "diffusion", SAMPLING - {"base"}),
}
MARKS = {"joint": ONNX_NAME, "niid": NIID_NAME, "diffusion": RELEASED_CONFIG}  # of a folder


class Choice(NamedTuple):
    """A model that is not loaded yet."""

    name: str | os.PathLike[str] = "joint"
    options: ModelOptions = ModelOptions()

    def load(self) -> Model:
        if isinstance(self.name, str) and self.name in KINDS:
            return _loaded(self.name, self.options, self.name, KINDS[self.name].folder)
        folder = Path(self.name).resolve()
        for kind, file in MARKS.items():
            if (folder / file).is_file():
                exported = (folder / file).stat().st_mtime_ns
                return _loaded(kind, self.options, folder.name, folder, exported)
        raise UnshadeError(
            f"{os.fspath(self.name)}: not a model; give {', '.join(KINDS)}, "
            "or the folder of a finished `unshade train` run"
        )

    def absolute(self) -> Self:
        """The same from any working folder."""
        places = {name: getattr(self.options, name) for name in ("weights", "base")}
        if self.name == "diffusion":
            places["weights"] = places["weights"] or RELEASED_FOLDER
        found = {k: os.path.abspath(v) for k, v in places.items() if v and os.path.isdir(v)}
        name = self.name if self.name in KINDS else os.path.abspath(self.name)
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
def _loaded(
    kind: str,
    options: ModelOptions,
    name: str,
    folder: Path | None,
    exported: int = 0,  # so that a new export misses the cache
) -> Model:
    for key, value in vars(options).items():
        if value != getattr(ModelOptions, key) and key not in KINDS[kind].options:
            takers = [other for other in KINDS if key in KINDS[other].options]
            raise UnshadeError(f"{key} is an option of {', '.join(takers)}, not of {name}")
    if folder and kind == "joint":
        return JointModel(folder / ONNX_NAME, name, options)
    if folder and options.weights:
        raise UnshadeError(f"{name} is a folder of weights already; leave out weights")
    try:
        adapter = resolve_name(f"unshade.models.{KINDS[kind].adapter}")
    except ModuleNotFoundError as error:
        raise needs_extra(f"the model {name}", error.name, KINDS[kind].extra) from error
    return adapter(replace(options, weights=str(folder)) if folder else options, name)
