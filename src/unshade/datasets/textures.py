"""Every texture and picture in one mip-mapped atlas, so that a view is dressed in one lookup."""

import re
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import decode_srgb, quantise, to_unit
from unshade.core.errors import UnshadeError
from unshade.core.resample import resize
from unshade.datasets.patterns import GENERATORS
from unshade.io.pixels import read_pixels

LARGEST_SIDE = 512
LEVELS = 6
ATLAS_WIDTH, MAX_ATLAS_HEIGHT = 24_576, 32_000  # OpenCV's remap stops at 32,767
GENERATED = {"pattern": 400, "painting": 120, "tiles": 80, "boards": 80}
PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff"}
# Material packs keep these maps beside each base colour.
OTHER_MAPS = (
    r"[._-](normal|nor_|rough|displace|disp_|height|metal(lic|ness)|ambientocc|opacity|ao\b)"
)
KIND_NAMES = {
    "wood": "wood|plank|bamboo|veneer|chipboard|cork",
    "floor": "woodfloor|plank|parquet|tile|marble|carpet|terrazzo|concrete|travertine|granite",
    "wall": "wallpaper|plaster|brick|^tiles|concrete|paint|siding|wall|marble",
    "fabric": "fabric|carpet|leather|wicker|tatami",
    "ground": "asphalt|grass|gravel|ground|paving|rock|road|snow|moss",
    "material": "",
}


class TextureAtlas:
    def __init__(self, textures: Sequence[Path] = (), pictures: Sequence[Path] = ()) -> None:
        material_files, photo_files = picture_files(textures), picture_files(pictures)
        rng = np.random.default_rng(0)
        tiles = [_square_tile(path) for path in (*material_files, *photo_files)]
        self.kinds = {
            kind: np.flatnonzero(
                [re.search(names, p.name, re.IGNORECASE) is not None for p in material_files]
            )
            for kind, names in KIND_NAMES.items()
        }
        self.kinds["picture"] = np.arange(len(material_files), len(tiles))
        for kind, count in GENERATED.items():
            self.kinds[kind] = len(tiles) + np.arange(count)
            tiles += [GENERATORS[kind](rng) for _ in range(count)]
        self.sides = np.array([len(tile) for tile in tiles])
        self.means = (
            np.array([cv2.mean(decode_srgb(tile))[:3] for tile in tiles], np.float32) + 1e-3
        )
        self.pixels, self.places = _pack(tiles)

    def of_kind(self, kind: str) -> Array:
        """Indices of that kind's textures, or of the nearest kind that has any."""
        return next(self.kinds[k] for k in (kind, "material", "pattern") if len(self.kinds[k]))

    def look_up(self, texture: Array, u: Array, v: Array, footprint: Array) -> Array:
        """Linear colours [H, W, 3]. `u`, `v` and a pixel's `footprint` [H, W] count in tiles."""
        level = np.log2(footprint * self.sides.astype(np.float32)[texture] + 1e-6) + 0.2
        place = self.places.take(
            texture * LEVELS + level.clip(0, LEVELS - 1).astype(np.int32), axis=0
        )
        x, y = (place[..., i] + (t - np.floor(t)) * place[..., 2] for i, t in enumerate((u, v)))
        return decode_srgb(cv2.remap(self.pixels, x, y, cv2.INTER_LINEAR))


def picture_files(folders: Sequence[Path]) -> list[Path]:
    files = []
    for folder in folders:
        found = [
            path
            for path in sorted(folder.rglob("[!.]*"))
            if path.suffix.lower() in PICTURE_SUFFIXES
            and not re.search(OTHER_MAPS, path.name, re.IGNORECASE)
        ]
        if not found:
            raise UnshadeError(f"{folder}: no textures or pictures in this folder")
        files += found
    return files


def _square_tile(path: Path) -> Array:
    pixels = read_pixels(path)
    side = int(np.clip(2 ** round(np.log2(max(pixels.shape[:2]))), 2**LEVELS, LARGEST_SIDE))
    tile = resize(np.ascontiguousarray(pixels[..., :3]), side, side)
    return tile if tile.dtype == np.uint8 else quantise(to_unit(tile), np.uint8)


def _pack(tiles: list[Array]) -> tuple[Array, Array]:
    """The atlas, and the x, y and last offset of each level. A tile's levels stack beside it."""
    places = np.zeros((len(tiles), LEVELS, 3), np.float32)
    x = y = shelf = 0
    for index in np.argsort([-len(tile) for tile in tiles], kind="stable"):
        side = len(tiles[index])
        if x + side * 3 // 2 > ATLAS_WIDTH:
            x, y, shelf = 0, y + shelf, 0
        places[index, 0] = x, y, side - 1
        for level in range(1, LEVELS):
            places[index, level] = x + side, y + side - (side >> level - 1), (side >> level) - 1
        x, shelf = x + side * 3 // 2, max(shelf, side)
    if y + shelf > MAX_ATLAS_HEIGHT:
        raise UnshadeError(
            f"{len(tiles) - sum(GENERATED.values())} textures and pictures are too many; "
            "about 1,800 large ones fit"
        )
    atlas = np.zeros((y + shelf, ATLAS_WIDTH, 3), np.uint8)
    for tile, levels in zip(tiles, places.astype(int), strict=True):
        for left, top, last in levels:
            tile = resize(tile, last + 1, last + 1)  # noqa: PLW2901
            atlas[top : top + last + 1, left : left + last + 1] = tile
    return atlas, places.reshape(-1, 3)
