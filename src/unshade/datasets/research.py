"""Hypersim, InteriorVerse and DIODE, read from their own layouts. Only training splits are used."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import cv2
import h5py
import numpy as np

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.core.geometry import normalise
from unshade.datasets.sample import LAYERS, Sample
from unshade.io.npz_layers import read_npy
from unshade.io.photo import read_photo
from unshade.io.pixels import read_pixels

HYPERSIM_SPLIT = "metadata_images_split_scene_v1.csv"
HYPERSIM_COLUMNS = ("scene_name", "camera_name", "frame_id", "split_partition_name")
HYPERSIM_FOCAL = 0.866  # of the width, for its usual 60 degrees
DIODE_FOCALS = 886.81 / 1024, 927.06 / 768  # of the width and the height
DARKEST = 0.01  # albedo below which a quotient tells nothing of the light


class Layout(NamedTuple):
    find: Callable[[Path], Iterator[Path]]  # the photos under a folder
    read: Callable[[Path], Sample]
    layers: tuple[str, ...]


def _hypersim_frames(folder: Path) -> Iterator[Path]:
    frames = sorted(folder.glob("ai_*/images/scene_cam_*_final_hdf5/frame.*.color.hdf5"))
    if not frames:
        return
    if not (table := next(folder.glob(f"**/{HYPERSIM_SPLIT}"), None)):
        raise UnshadeError(
            f"{folder}: needs Hypersim's {HYPERSIM_SPLIT}, to leave its test scenes out"
        )
    try:
        training = _hypersim_training(table)
    except csv.Error as error:
        raise UnshadeError(f"{table}: not Hypersim's split table ({error})") from error
    yield from _some(
        [f for f in frames if (f.parts[-4], f.parent.name, int(f.name.split(".")[1])) in training],
        table,
    )


def _hypersim_training(table: Path) -> set[tuple[str, str, int]]:
    lines = table.read_text(encoding="utf-8-sig", errors="replace").lower().splitlines()
    delimiter = max(",;\t", key=(lines or [""])[0].count)
    cells = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter))
    header, training = next(cells, []), set()
    if missing := [name for name in HYPERSIM_COLUMNS if name not in header]:
        raise UnshadeError(f"{table}: its first line does not name the column {missing[0]}")
    for number, row in enumerate(cells, 2):
        named = dict(zip(header, row, strict=False))
        scene, camera, frame, split = (named.get(name, "") for name in HYPERSIM_COLUMNS)
        if split not in ("train", "val", "test", ""):
            raise UnshadeError(f"{table}: line {number}: {split!r} is not train, val or test")
        if split == "train":
            if not re.fullmatch(r"ai_\d+_\d+ cam_\d+ \d+(\.0*)?", f"{scene} {camera} {frame}"):
                raise UnshadeError(
                    f"{table}: line {number}: {scene!r}, {camera!r} and {frame!r} are not a "
                    "scene, a camera and a frame of Hypersim"
                )
            training.add((scene, f"scene_{camera}_final_hdf5", int(float(frame))))
    return training


def _some(photos: list[Path], split: Path) -> list[Path]:
    if not photos:
        raise UnshadeError(f"{split}: lists none of the scenes that are here for training")
    return photos


def _hypersim(frame: Path) -> Sample:
    def read(kind: str, part: str = "final") -> Array:
        folder = frame.parent.with_name(frame.parent.name.replace("final", part))
        path = folder / frame.name.replace("color", kind)
        try:
            with h5py.File(path) as file:
                return file["dataset"][()].astype(np.float32)
        except (OSError, KeyError) as error:
            raise UnshadeError(f"{path}: missing, or not a whole Hypersim file") from error

    colour, albedo, shading = map(read, ("color", "diffuse_reflectance", "diffuse_illumination"))
    seen = (read("render_entity_id", "geometry") != -1) & _finite(colour)
    brightness = colour[seen] @ np.array([0.3, 0.59, 0.11])
    level = float(np.percentile(brightness, 90)) if seen.any() else 0.8**2.2
    scale = 0.8**2.2 / level if level >= 1e-4 else 0
    matte = _finite(shading) & (shading.min(axis=2) >= 0) & (scale > 0)
    matte &= (albedo.min(axis=2) >= 0) & (albedo.max(axis=2) <= 1) & albedo.any(axis=2)
    normals = _unit(read("normal_cam", "geometry")) * seen[..., None]
    away = np.einsum("hwc,hwc->hw", normals, _rays(normals.shape, HYPERSIM_FOCAL)) > 1e-3
    normals[away] *= -1
    return Sample(
        (scale * _zeroed(colour)).clip(0, 1),
        _zeroed(albedo).clip(0, 1),
        scale * _zeroed(shading).clip(0),
        normals,
        (seen & matte).astype(np.float32),
    )


def _interiorverse_views(folder: Path) -> Iterator[Path]:
    training, split = [], None
    for part in (folder, *sorted(folder.glob("dataset_*")), *sorted(folder.glob("scenes_*"))):
        if views := sorted(part.glob("*/*_im.exr")):
            lists = [place / "train.txt" for place in (part, part.parent)]
            if not (split := next((path for path in lists if path.exists()), None)):
                raise UnshadeError(
                    f"{part}: needs InteriorVerse's train.txt, to leave its test scenes out"
                )
            scenes = set(split.read_text(encoding="utf-8-sig", errors="replace").split())
            training += [view for view in views if view.parent.name in scenes]
    yield from _some(training, split) if split else ()


def _interiorverse(view: Path) -> Sample:
    light, albedo, normals, mask, depth = (
        read_pixels(view.with_name(view.name.replace("_im.", f"_{kind}."))).astype(np.float32)
        for kind in ("im", "albedo", "normal", "mask", "depth")
    )
    valid = (mask[..., 0] > 0.5) & _finite(depth) & _finite(normals) & _finite(light)
    light, albedo = _zeroed(light).clip(0), _zeroed(albedo).clip(0, 1)
    # It has no shading, so highlights count as light here.
    shading = light / np.maximum(albedo, DARKEST)
    known = valid & (albedo.max(axis=2) > DARKEST)
    normals = _unit(normals) * valid[..., None]
    lens = re.fullmatch(r"(?:dataset|scenes)_(85|120)", view.absolute().parents[1].name)
    focal = light.shape[1] / 2 / math.tan(math.radians(int(lens[1]) / 2)) if lens else None
    return Sample(light.clip(0, 1), albedo, shading, normals, known.astype(np.float32), focal=focal)


def _diode_photos(folder: Path) -> Iterator[Path]:
    """The indoor ones, whose number matches the paper's 9K."""
    for normals in sorted(folder.glob("train/indoors/scene_*/scan_*/*_normal.npy")):
        yield normals.with_name(normals.name.replace("_normal.npy", ".png"))


def _diode(photo: Path) -> Sample:
    stored, depth, measured = (
        read_npy(photo.with_name(f"{photo.stem}_{kind}.npy")).squeeze()
        for kind in ("normal", "depth", "depth_mask")
    )
    normals = _unit(stored.astype(np.float32)) * (measured > 0)[..., None]
    return Sample(read_photo(photo).linear, normals=_in_our_axes(normals, depth))


def _in_our_axes(normals: Array, depth: Array) -> Array:
    """DIODE does not state its axes. They are the order and signs that best fit its own depth."""
    points = (_rays(normals.shape, *DIODE_FOCALS) * _zeroed(depth)[..., None]).astype(np.float32)
    across, down = (cv2.Sobel(points, -1, 1 - axis, axis, ksize=5) for axis in (0, 1))
    from_depth = normalise(np.cross(down, across))
    agreement = np.einsum("hwi,hwj->ij", normals, from_depth)  # stored axis i, our axis j
    order = list(max(permutations(range(3)), key=lambda p: np.abs(agreement[list(p)]).trace()))
    return normals[..., order] * np.where(agreement[order].diagonal() < 0, np.float32(-1), 1)


def _rays(shape: tuple[int, ...], focal_x: float, focal_y: float | None = None) -> Array:
    """[H, W, 3] with z = -1. Without `focal_y`, pixels are square."""
    height, width = shape[:2]
    rows, columns = np.indices((height, width)) + 0.5
    y = (height / 2 - rows) / (focal_y * height if focal_y else focal_x * width)
    return np.dstack([(columns / width - 0.5) / focal_x, y, -np.ones_like(y)])


def _finite(layer: Array) -> Array:
    return np.asarray(np.isfinite(layer).all(axis=2))


def _zeroed(layer: Array) -> Array:
    return np.nan_to_num(layer, posinf=0, neginf=0)


def _unit(normals: Array) -> Array:
    """Zero where they are not finite or far too short."""
    normals = _zeroed(normals) * _finite(normals)[..., None]
    return normalise(normals) * (np.linalg.norm(normals, axis=2, keepdims=True) > 0.1)


LAYOUTS = {
    "hypersim": Layout(_hypersim_frames, _hypersim, LAYERS),
    "interiorverse": Layout(_interiorverse_views, _interiorverse, LAYERS),
    "diode": Layout(_diode_photos, _diode, ("normals",)),
}
