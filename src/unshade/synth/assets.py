"""Finds the models, scans and skies in the user's asset folders, and sorts them by use."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.io.reader import open_image
from unshade.synth.mesh import bounds
from unshade.synth.model_files import ModelFile, Part
from unshade.synth.relief import find_scans

Use = Literal[
    "furniture", "seat", "clutter", "wall", "ceiling", "door", "figure", "head", "outdoor"
]

MODEL_SUFFIXES = {".glb", ".gltf", ".obj"}
SKY_SUFFIXES = {".hdr", ".exr"}
# Larger models cost more to trace than they add.
MAX_MODEL_BYTES = 5_000_000
MAX_TRIANGLES = 60_000
# These artists made the rooms of Bitterli's rendering resources, a common test set. Pieces of
# those rooms are in the furniture libraries, and must not be trained on.
HELD_OUT_CREATORS = ("jay-artist", "wig42", "novazeeke", "nacimus")


@dataclass(frozen=True)
class Asset:
    file: ModelFile
    use: Use
    elevation: float = 0


@dataclass(frozen=True)
class Model:
    parts: list[Part]
    size: Array  # [3] metres
    elevation: float


class Assets:
    def __init__(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not folder.is_dir():
                raise UnshadeError(f"{folder}: no such asset folder")
        files = [path for folder in folders for path in sorted(folder.rglob("[!.]*"))]
        self.skies = [path for path in files if _is_sky(path)]
        self.scans = find_scans(files)
        self.by_use: dict[Use, list[Asset]] = defaultdict(list)
        for path in files:
            for asset in _assets_in(path):
                self.by_use[asset.use].append(asset)
        if folders and not (self.by_use or self.skies or self.scans):
            names = ", ".join(map(str, folders))
            raise UnshadeError(
                f"{names}: no .sh3f, .glb, .gltf, .obj, .hdr or .exr assets, "
                "and no base colour with a normal map"
            )

    def pick(
        self, rng: np.random.Generator, *uses: Use, triangles: int = MAX_TRIANGLES
    ) -> Model | None:
        """A random model for one of the uses, or None when there is no fit one."""
        choices = [asset for use in uses for asset in self.by_use.get(use, [])]
        for index in rng.permutation(len(choices))[:4]:
            asset = choices[index]
            parts = asset.file.load()
            if 0 < sum(len(part.mesh.corners) for part in parts) <= triangles:
                return Model(parts, _extent(parts), asset.elevation)
        return None


def _is_sky(path: Path) -> bool:
    """Models' textures come as EXR too, but a latitude-longitude map is 2:1."""
    if path.suffix.lower() not in SKY_SUFFIXES:
        return False
    with open_image(path, str(path)) as source:
        return source.spec().width == 2 * source.spec().height


def _extent(parts: list[Part]) -> Array:
    return np.ptp(bounds(part.mesh for part in parts), axis=0)


def _assets_in(path: Path) -> Iterator[Asset]:
    try:
        if path.suffix.lower() == ".sh3f":
            yield from _library_assets(path)
        elif path.suffix.lower() in MODEL_SUFFIXES and (parts := ModelFile(path).load()):
            is_head = "head" in re.split("[^a-z]", path.stem.lower())
            yield Asset(ModelFile(path), "head" if is_head else _use_by_size(_extent(parts).max()))
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise UnshadeError(f"{path}: not a readable furniture library ({error!r})") from error


def _use_by_size(longest: float) -> Use:
    return "clutter" if longest < 0.6 else "furniture" if longest < 3 else "outdoor"


def _library_assets(path: Path) -> Iterator[Asset]:
    """The entries of a Sweet Home 3D furniture library, whose catalogue is in centimetres."""
    with zipfile.ZipFile(path) as library:
        catalogue = library.read("PluginFurnitureCatalog.properties").decode("latin-1")
        sizes = {member.filename: member.file_size for member in library.infolist()}
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    for key, number, value in re.findall(r"^(\w+)#(\d+)\s*=\s*(.*?)\s*$", catalogue, re.MULTILINE):
        entries[number][key] = value
    for entry in entries.values():
        member = entry["model"].lstrip("/")
        held_out = any(name in entry.get("creator", "").lower() for name in HELD_OUT_CREATORS)
        if held_out or not member.endswith(".obj") or sizes[member] > MAX_MODEL_BYTES:
            continue
        size = tuple(float(entry[side]) / 100 for side in ("width", "height", "depth"))
        rotation = tuple(map(float, entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split()))
        elevation = float(entry.get("elevation", 0)) / 100
        use = _use_in_catalogue(entry["category"], entry["name"], max(size), elevation)
        yield Asset(ModelFile(path, member, size, rotation), use, elevation)


def _use_in_catalogue(category: str, name: str, longest: float, elevation: float) -> Use:
    if re.search("chair|stool", name, re.IGNORECASE):
        return "seat"
    if category == "Characters":
        return "figure"
    if category in ("Exterior", "Vehicles"):
        return "outdoor"
    if category == "Doors and windows" and elevation < 0.1:
        return "door"
    if re.search("hanging light|pendant|chandelier|ceiling|fluorescent|track", name, re.IGNORECASE):
        return "ceiling"
    return "wall" if elevation > 0.1 else _use_by_size(longest)
