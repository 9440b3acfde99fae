"""Reads layers that some program has saved for the photos of a data set."""

from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.datasets.folders import label_files, read_labels, sample_id
from unshade.datasets.sample import LAYERS
from unshade.io.layer_files import is_ours, load, saved_paths
from unshade.io.layer_notes import SaveOptions
from unshade.io.npz_layers import read_arrays


def layers_of(decomposition: Decomposition) -> dict[str, Array]:
    return {name: getattr(decomposition, name) for name in LAYERS}


def read_prediction(folder: Path, image: Path) -> dict[str, Array]:
    """Any of the layers, at any size: from an .npz, Unshade's own files, or the sample layout."""
    for stem in (image.stem, sample_id(image)):
        if (path := folder / f"{stem}.npz").exists():
            return _checked(read_arrays(path, LAYERS), path)
        for path in (folder / f"{stem}{suffix}" for suffix in (".exr", ".png", ".tiff")):
            if is_ours(saved_paths(path, SaveOptions())[0]):
                return layers_of(load(path))
    if files := {name: path for name, path in label_files(image, folder).items() if name != "mask"}:
        return read_labels(files)
    raise UnshadeError(
        f"{folder}: no prediction for {image.name}, "
        f"such as {image.stem}.npz or {sample_id(image)}_albedo.png"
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
