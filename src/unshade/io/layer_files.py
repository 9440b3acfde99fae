"""Saves and loads layers in the format that a file name's suffix asks for."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.io.exr_layers import load_exr, save_exr
from unshade.io.layer_notes import NOTE_KEY, SaveOptions
from unshade.io.npz_layers import load_npz, npz_note, save_npz
from unshade.io.picture_layers import (
    ENDINGS,
    NORMAL_MAPS,
    load_pictures,
    picture_paths,
    save_pictures,
    set_name,
)
from unshade.io.reader import open_image, tags_of

SHEET_ENDING = "_sheet.jpg"


def _image_note(path: Path) -> str | None:
    with open_image(path, str(path)) as source:
        spec = source.spec()
        # Compositing programs pass the note on to pictures that they make from a layer file.
        derived = source.format_name() == "openexr" and "albedo.R" not in spec.channelnames
        return None if derived else tags_of(spec).get(NOTE_KEY)


def _psd(function: str) -> Callable[..., Any]:  # psd-tools is slow to import
    def call(*arguments: Any) -> Any:
        return getattr(import_module("unshade.io.psd_layers"), function)(*arguments)

    return call


class Format(NamedTuple):
    save: Callable[[Decomposition, Path, SaveOptions], None]
    load: Callable[[Path], Decomposition]
    note: Callable[[Path], str | bytes | None] = _image_note
    paths: Callable[[Path, SaveOptions], list[Path]] = lambda path, _: [path]


_PICTURES = Format(save_pictures, load_pictures, paths=picture_paths)
_PHOTOSHOP = Format(_psd("save_psd"), _psd("load_psd"), _psd("psd_note"))
FORMATS = {
    ".exr": Format(save_exr, load_exr),
    ".npz": Format(save_npz, load_npz, npz_note),
    ".png": _PICTURES,
    ".tiff": _PICTURES,
    ".tif": _PICTURES,
    ".psd": _PHOTOSHOP,
    ".psb": _PHOTOSHOP,
}


def save(layers: Decomposition, path: Path, options: SaveOptions) -> list[Path]:
    paths = saved_paths(path, options)
    _format(path).save(layers, path, options)
    return paths


def load(path: str | os.PathLike[str]) -> Decomposition:
    """Open what `Decomposition.save` or `unshade decompose` wrote."""
    return _format(Path(path)).load(Path(path))


def saved_paths(path: Path, options: SaveOptions) -> list[Path]:
    """The files that saving to `path` writes."""
    if options.normals not in NORMAL_MAPS:
        raise UnshadeError(f"normals is opengl or directx, not {options.normals!r}")
    if options.normals == "directx" and _format(path) is not _PICTURES:
        raise UnshadeError("directx normals are for png and tiff; other formats keep y up")
    if options.half and path.suffix.lower() != ".exr":
        raise UnshadeError("half is for exr only")
    return _format(path).paths(path, options)


def is_ours(path: Path) -> bool:
    """Whether the file bears Unshade's note: it is a layer file or a sheet."""
    kind = FORMATS.get(path.suffix.lower())
    if kind is _PICTURES and not path.stem.endswith(ENDINGS):
        return False
    if kind is None and not path.name.endswith(SHEET_ENDING):
        return False
    try:
        return bool((kind.note if kind else _image_note)(path))
    except UnshadeError:
        return False


def holds_layers(path: Path) -> bool:
    """Whether `load`, and not the photo reader, is what opens this name."""
    kind = FORMATS.get(path.suffix.lower())
    if kind is _PICTURES:  # one picture without its fellows is a photo
        albedo, shading, *_ = picture_paths(set_name(path), SaveOptions())
        return (not path.exists() or is_ours(path)) and is_ours(albedo) and shading.exists()
    return kind is not None and (path.suffix.lower() == ".npz" or is_ours(path))


def _format(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise UnshadeError(f"{path}: a layer file's name ends in one of {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]
