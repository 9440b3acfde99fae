"""Reads layers that some program has saved for the photos of a data set."""

from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.core.resample import resize
from unshade.datasets.folders import label_files, read_labels, sample_id
from unshade.datasets.sample import LAYERS
from unshade.evaluate.suite import case_name
from unshade.io.layer_files import is_ours, load, saved_paths
from unshade.io.layer_notes import SaveOptions
from unshade.io.npz_layers import read_arrays, read_npy
from unshade.io.photo import read_photo
from unshade.io.spaces import Space
from unshade.models.base import Model, Prediction
from unshade.pipeline import decompose_photo

NPY_LETTERS = {"albedo": "r", "shading": "s", "normals": "n"}  # as IntrinsicDiffusion names them


def layers_of(decomposition: Decomposition | Prediction) -> dict[str, Array]:
    return {name: getattr(decomposition, name) for name in LAYERS}


def run_model(
    model: Model, image: Path, space: Space | None, raw: bool = False, override: Space | None = None
) -> dict[str, Array]:
    """`space` is what the data set says of its photos, and wins over the user's `override`."""
    photo = read_photo(image, space or override)
    if not raw:
        return layers_of(decompose_photo(photo, model))
    seen = resize(photo.linear, *model.working_size(*photo.linear.shape[:2]))
    return layers_of(model.predict(seen.clip(0, 1)))


def read_prediction(folder: Path, image: Path) -> dict[str, Array]:
    """Any of the layers, at any size: from .npz or .npy, our own files, or the sample layout."""
    name = case_name(image)
    for stem in (name, sample_id(image)):
        paths = {layer: folder / f"{stem}_{letter}.npy" for layer, letter in NPY_LETTERS.items()}
        if arrays := {layer: read_npy(path) for layer, path in paths.items() if path.exists()}:
            return _checked(arrays, folder / f"{stem}_*.npy")
        if (path := folder / f"{stem}.npz").exists():
            return _checked(read_arrays(path, LAYERS), path)
        for path in (folder / f"{stem}{suffix}" for suffix in (".exr", ".png", ".tiff")):
            if is_ours(saved_paths(path, SaveOptions())[0]):
                return layers_of(load(path))
    if files := {name: path for name, path in label_files(image, folder).items() if name != "mask"}:
        return read_labels(files)
    raise UnshadeError(
        f"{folder}: no prediction for {image.name}, "
        f"such as {name}.npz or {sample_id(image)}_albedo.png"
    )


def _checked(arrays: dict[str, Array], path: Path) -> dict[str, Array]:
    if not arrays:
        raise UnshadeError(f"{path}: has none of the keys {', '.join(LAYERS)}")
    layers = {}
    for name, array in arrays.items():
        channels = (3,) if name == "normals" else (1, 3)
        shaped = array.size and array.ndim in (2, 3) and np.atleast_3d(array).shape[2] in channels
        if array.dtype.kind != "f" or not shaped:
            raise UnshadeError(
                f"{path}: {name} must be floats of shape [H, W, 3], "
                f"not {array.dtype} {list(array.shape)}"
            )
        if not np.isfinite(array).all():
            raise UnshadeError(f"{path}: {name} has values that are not finite")
        layers[name] = np.atleast_3d(array).astype(np.float32) * np.ones(3, np.float32)
    return layers
