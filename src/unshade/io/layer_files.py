"""Saves and loads layers in the format that a file name's suffix asks for."""

import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.io.exr_layers import load_exr, save_exr
from unshade.io.layer_notes import NOTE_KEY, read_note
from unshade.io.npz_layers import load_npz, npz_note, save_npz
from unshade.io.picture_layers import load_pictures, picture_paths, save_pictures
from unshade.io.reader import open_image, tags_of


class Format(NamedTuple):
    save: Callable[[Decomposition, Path], None]
    load: Callable[[Path], Decomposition]
    paths: Callable[[Path], list[Path]] = lambda path: [path]


_PICTURES = Format(save_pictures, load_pictures, picture_paths)
FORMATS = {
    ".exr": Format(save_exr, load_exr),
    ".npz": Format(save_npz, load_npz),
    ".png": _PICTURES,
    ".tiff": _PICTURES,
    ".tif": _PICTURES,
}


def save(layers: Decomposition, path: Path) -> list[Path]:
    _format(path).save(layers, path)
    return saved_paths(path)


def load(path: str | os.PathLike[str]) -> Decomposition:
    """Open what `Decomposition.save` or `unshade decompose` wrote."""
    return _format(Path(path)).load(Path(path))


def saved_paths(path: Path) -> list[Path]:
    """The files that saving to `path` writes."""
    return _format(path).paths(path)


def is_foreign(path: Path) -> bool:
    """Whether something lies there that does not bear Unshade's note."""
    if not path.exists() or not path.stat().st_size:
        return False
    try:
        if path.suffix.lower() == ".npz":
            read_note(npz_note(path), path)
        else:
            with open_image(path, str(path)) as source:
                read_note(tags_of(source.spec()).get(NOTE_KEY), path)
    except (UnshadeError, OSError, zipfile.BadZipFile):
        return True
    return False


def _format(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise UnshadeError(f"{path}: a layer file's name ends in one of {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]
