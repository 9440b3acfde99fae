"""Reads a 3D model into parts with one material each, through a cache of converted models."""

import hashlib
import io
import posixpath
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import trimesh

from unshade.core.arrays import Array
from unshade.core.colour import decode_srgb, linear_to_srgb, quantise, srgb_to_linear
from unshade.core.errors import UnshadeError
from unshade.io.atomic import atomic_path
from unshade.synth.mesh import Mesh

CACHE_VERSION = 2
TEXTURE_SIDE = 256


@dataclass(frozen=True)
class Part:
    mesh: Mesh
    colour: Array  # [3] linear; the texture's mean where there is one
    texture: Array | None  # [TEXTURE_SIDE, TEXTURE_SIDE, 3] uint8 sRGB


@dataclass(frozen=True)
class ModelFile:
    path: Path
    member: str = ""  # the OBJ file inside a furniture library
    size: tuple[float, ...] | None = None  # true x, y, z extent; absent when the file is in metres
    rotation: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)

    def load(self) -> list[Part]:
        """The model standing on the origin, facing +z. Empty if none of it is opaque."""
        # These two formats keep their materials and buffers in other files.
        loose = self.path.suffix.lower() in (".obj", ".gltf")
        files = sorted(self.path.parent.iterdir()) if loose else [self.path]
        stamps = [(path.resolve(), path.lstat().st_mtime_ns) for path in files]
        digest = hashlib.sha256(repr((CACHE_VERSION, self, stamps)).encode()).hexdigest()[:24]
        cached = platformdirs.user_cache_path("unshade") / "meshes" / f"{digest}.npz"
        if not cached.exists():
            try:
                parts = self._convert()
            except Exception as error:  # trimesh lets through whatever a broken file causes
                raise UnshadeError(
                    f"{self.path / self.member}: not a readable model ({error!r})"
                ) from error
            _save_parts(parts, cached)
        return _load_parts(cached)

    def _open(self) -> trimesh.Scene:
        if not self.member:
            return trimesh.load_scene(self.path, process=False)
        folder = posixpath.join(posixpath.dirname(self.member), "")
        with zipfile.ZipFile(self.path) as library:
            names = [name for name in library.namelist() if name.startswith(folder)]
            files = {name.removeprefix(folder): library.read(name) for name in names}
        source = io.BytesIO(files[self.member.removeprefix(folder)])
        return trimesh.load_scene(source, "obj", resolver=files, process=False)

    def _convert(self) -> list[Part]:
        pieces = [p for p in self._open().dump() if isinstance(p, trimesh.Trimesh) and len(p.faces)]
        if not pieces:
            return []
        rotation = np.reshape(self.rotation, (3, 3))
        soups = [piece.triangles @ rotation.T for piece in pieces]
        points = np.concatenate(soups).reshape(-1, 3)
        low, high = points.min(0), points.max(0)
        foot = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
        scale = np.array(self.size) / np.maximum(high - low, 1e-9) if self.size else 1
        parts = []
        for piece, soup in zip(pieces, soups, strict=True):
            uv = getattr(piece.visual, "uv", None)
            colour, texture, opacity = _appearance(piece.visual, has_uv=uv is not None)
            # Glass and cut-out leaves have no single albedo or normal to label.
            if opacity > 0.7:
                corner_uv = None if uv is None else uv[piece.faces]
                mesh = Mesh.from_corners((soup - foot) * scale, corner_uv, smooth=True)
                parts.append(Part(mesh, colour, texture))
        return parts


def tinted(texture: Array, tint: Array) -> Array:  # uint8 sRGB, times a linear colour
    return quantise(linear_to_srgb(decode_srgb(texture) * tint), np.uint8)


def _appearance(visual: Any, has_uv: bool) -> tuple[Array, Array | None, float]:
    """Linear colour, texture and opacity of a trimesh visual."""
    material, tint = getattr(visual, "material", visual), np.ones(3)
    if isinstance(material, trimesh.visual.material.PBRMaterial):
        # glTF's factor is linear, and white unless stated. trimesh's `main_color` would be grey.
        factor = np.ones(4) if material.baseColorFactor is None else material.baseColorFactor / 255
        colour = tint = factor[:3]
        image, opacity = material.baseColorTexture, factor[3]
        if material.alphaMode in (None, "OPAQUE"):  # then alpha means nothing
            image, opacity = image and image.convert("RGB"), 1
    else:
        image = getattr(material, "image", None)
        colour = srgb_to_linear(material.main_color[:3] / 255)
        opacity = float(np.ravel(getattr(material, "kwargs", {}).get("d", 1))[0])
        if image and min(image.size) <= 2:  # trimesh invents one for materials that have none
            image = None
    if image is None:
        return colour, None, opacity
    pixels = np.asarray(image.convert("RGBA").resize((TEXTURE_SIDE, TEXTURE_SIDE)))
    texture = tinted(pixels[..., :3], tint)
    mean = srgb_to_linear(texture[::4, ::4] / 255).mean((0, 1))
    return mean, texture if has_uv else None, opacity * pixels[..., 3].mean() / 255


def _save_parts(parts: list[Part], path: Path) -> None:
    arrays: dict[str, Any] = {"colours": np.array([part.colour for part in parts], np.float32)}
    for index, part in enumerate(parts):
        mesh = part.mesh
        arrays[f"mesh{index}"] = np.concatenate([mesh.corners, mesh.normals, mesh.uv], axis=2)
        if part.texture is not None:
            arrays[f"texture{index}"] = part.texture
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def _load_parts(path: Path) -> list[Part]:
    with np.load(path) as arrays:
        return [
            Part(Mesh(*np.split(arrays[f"mesh{i}"], [3, 6], 2)), colour, arrays.get(f"texture{i}"))
            for i, colour in enumerate(arrays["colours"])
        ]
