"""Exact layers as NumPy arrays. The note is the archive's comment, so every key is a layer."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.io.atomic import atomic_path
from unshade.io.layer_notes import SaveOptions, read_note, write_note
from unshade.io.reader import check_size

NAMES = ("image", "albedo", "shading", "normals")
OPTIONAL = ("alpha", "uncertainty")


def save_npz(layers: Decomposition, path: Path, options: SaveOptions) -> None:
    arrays: dict[str, Any] = {name: getattr(layers, name) for name in (*NAMES, "residual")}
    arrays |= {
        name: getattr(layers, name) for name in OPTIONAL if getattr(layers, name) is not None
    }
    if layers.profile:  # it may be longer than a comment can be
        arrays["profile"] = np.frombuffer(layers.profile, np.uint8)
    with atomic_path(path) as partial:
        with partial.open("wb") as file:
            np.savez(file, **arrays)
        with zipfile.ZipFile(partial, "a") as archive:
            archive.comment = write_note(origin=layers.origin).encode()


def npz_note(path: Path) -> str:
    """Empty for anything that Unshade did not write, such as arrays that a user saved again."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment.decode(errors="replace")
    except OSError, zipfile.BadZipFile:
        return ""


def read_arrays(path: Path, names: tuple[str, ...]) -> dict[str, Array]:
    """Those of the names that the file has."""
    try:
        with zipfile.ZipFile(path) as archive:
            present = [name for name in names if f"{name}.npy" in archive.namelist()]
            return {name: _read_array(archive, f"{name}.npy", path) for name in present}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UnshadeError(
            f"{path}: {getattr(error, 'strerror', None) or f'not a whole .npz file ({error})'}"
        ) from error


def read_npy(path: Path) -> Array:
    try:
        return np.load(path)
    except (ValueError, EOFError) as error:
        raise UnshadeError(f"{path}: not a whole .npy file") from error


def _read_array(archive: zipfile.ZipFile, name: str, path: Path) -> Array:
    with archive.open(name) as member:
        short = np.lib.format.read_magic(member) == (1, 0)
        header = (
            np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = header(member)
        if dtype.kind not in "fiub" or math.prod(shape[2:]) > 4:
            raise UnshadeError(
                f"{path}: {name[:-4]} must be numbers of shape [H, W, 3], not {dtype} {list(shape)}"
            )
        height, width, *_ = *shape, 1, 1
        check_size(height, width, str(path))
        member.seek(0)
        return np.lib.format.read_array(member)


def load_npz(path: Path) -> Decomposition:
    arrays = read_arrays(path, (*NAMES, *OPTIONAL, "profile"))
    origin = read_note(npz_note(path) or write_note(), path)["origin"]
    size = arrays["image"].shape[:2] if "image" in arrays else ()
    for name in (*NAMES, *(name for name in OPTIONAL if name in arrays)):
        shape = size if name == "alpha" else (*size, 3)
        if (
            name not in arrays
            or len(size) != 2
            or (arrays[name].shape, arrays[name].dtype.kind) != (shape, "f")
        ):
            form = "[H, W]" if name == "alpha" else "[H, W, 3]"
            raise UnshadeError(
                f"{path}: needs floats {name!r} of shape {form}, like the other layers"
            )
    layers = {
        name: array.astype(np.float32, copy=False)
        for name, array in arrays.items()
        if name != "profile"
    }
    return Decomposition(
        **layers,
        profile=arrays["profile"].tobytes() if "profile" in arrays else None,
        origin=origin,
    )
