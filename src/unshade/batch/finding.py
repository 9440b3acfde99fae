"""The photos among a command's inputs, each with the folder that mirrors its place."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unshade.core.errors import explain
from unshade.io.layer_files import is_ours
from unshade.io.pixels import PHOTO_SUFFIXES


class Found(NamedTuple):
    photo: Path
    home: Path  # relative to the output folder


def find_photos(inputs: Sequence[Path], output: Path) -> tuple[list[Found], list[str]]:
    """Each photo once, and a line for each folder that could not be used."""
    given = {Path(os.path.abspath(path)): path for item in inputs for path in expand(item)}
    folders = [path for path in given if path.is_dir()]
    homes = dict(zip(folders, telling_parts(folders), strict=True))
    found: dict[str, Found] = {}
    problems: list[str] = []
    for absolute, path in given.items():
        if len(given) > 1 and absolute.is_relative_to(os.path.abspath(output)) and is_ours(path):
            continue  # such as *.png, run again in the folder that it writes to
        photos = list(_walk(path, problems)) if absolute in homes else [path]
        if not photos:
            problems.append(f"{path}: holds no photos")
        for photo in photos:
            home = homes[absolute] / photo.parent.relative_to(path) if absolute in homes else Path()
            found.setdefault(os.path.abspath(photo), Found(photo, home))
    return list(found.values()), problems


def telling_parts(folders: Sequence[Path]) -> list[Path]:
    """What is left of each absolute folder after the start that they all share."""
    shared = len(os.path.commonprefix([folder.parts for folder in folders]))  # noqa: RUF071
    # A drive becomes a folder.
    return [Path(*(part.strip("\\/:") for part in folder.parts[shared:])) for folder in folders]


def expand(path: Path) -> list[Path]:
    """Windows shells leave patterns to the program."""
    return [path] if path.exists() else sorted(map(Path, glob.glob(str(path)))) or [path]


def _walk(root: Path, problems: list[str]) -> Iterator[Path]:
    seen = {root.resolve()}
    walk = os.walk(root, onerror=lambda error: problems.append(explain(error)), followlinks=True)
    for parent, folders, names in walk:
        if Path(parent) != root and Path(parent).is_symlink():
            real = Path(parent).resolve()
            if (
                real in seen
                or real.is_relative_to(root.resolve())
                or root.resolve().is_relative_to(real)
            ):
                folders.clear()  # a link back into the tree, or to above it
                continue
            seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(_is_photo, (Path(parent, name) for name in sorted(names)))


def photos_in(folder: Path) -> list[Path]:
    """Not those of its subfolders."""
    return sorted(filter(_is_photo, folder.iterdir()))


def _is_photo(path: Path) -> bool:
    wanted = path.suffix.lower() in PHOTO_SUFFIXES and not path.name.startswith(".")
    return wanted and (path.is_file() or not path.exists()) and not is_ours(path)
