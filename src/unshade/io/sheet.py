"""Layers side by side under their names, for a quick look."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import linear_to_srgb, quantise
from unshade.core.decomposition import Decomposition
from unshade.core.resample import resize
from unshade.io.layer_notes import NOTE_KEY, write_note
from unshade.io.picture_layers import shading_scale
from unshade.io.writer import SRGB, write_image

PAPER, INK = 244, 40
GAP, TITLE_HEIGHT = 4, 28


def panel_size(image: Array, longest: int) -> tuple[int, int]:
    height, width = image.shape[:2]
    zoom = longest / max(height, width)
    return max(1, round(height * zoom)), max(1, round(width * zoom))


def panel(
    name: str, layer: Array, size: tuple[int, int], alpha: Array | None = None, white: float = 1
) -> Array:
    """A layer as 8-bit sRGB at `size`. Its name says how it is shown."""
    small = resize(layer, *size) / (white if name in ("image", "shading") else 1)
    if name == "normals":
        shown = (small + 1) / 2 * small.any(axis=2, keepdims=True)
    else:
        shown = linear_to_srgb(small / shading_scale(small) if name == "shading" else small)
    return quantise(shown if alpha is None else on_paper(shown, resize(alpha, *size)), np.uint8)


def on_paper(shown: Array, alpha: Array) -> Array:  # [H, W, 3] in 0..1, [H, W]
    return shown.clip(0, 1) * alpha[..., None] + (1 - alpha[..., None]) * PAPER / 255


def write_sheet(
    path: Path,
    titles: Sequence[str],
    rows: Sequence[Sequence[Array | None]],
    captions: Sequence[str] = (),
) -> None:
    """A grid of panels with a title over each column and, optionally, a caption over each row."""
    pitch = GAP + max(120, *(cell.shape[1] for row in rows for cell in row if cell is not None))
    width = GAP + pitch * len(titles)
    bands = [_lettered(titles, pitch, width)]
    for index, row in enumerate(rows):
        if captions:
            bands.append(_lettered(captions[index : index + 1], pitch, width))
        band = np.full(
            (GAP + max(len(cell) for cell in row if cell is not None), width, 3), PAPER, np.uint8
        )
        for column, cell in enumerate(row):
            if cell is not None:
                band[: len(cell), GAP + column * pitch :][:, : cell.shape[1]] = cell
        bands.append(band)
    write_image(path, np.concatenate(bands), tags=SRGB | {NOTE_KEY: write_note()})


def write_layer_sheet(layers: Decomposition, path: Path) -> None:
    size = panel_size(layers.image, longest=640)
    panels = [
        panel(name, getattr(layers, name), size, layers.alpha, layers.origin.white)
        for name in ("image", "albedo", "shading", "normals")
    ]
    write_sheet(path, ["photo", "albedo", "shading", "normals"], [panels])


def _lettered(texts: Sequence[str], pitch: int, width: int) -> Array:
    band = np.full((TITLE_HEIGHT, width, 3), PAPER, np.uint8)
    for column, text in enumerate(texts):
        cv2.putText(
            band,
            text,
            (GAP + column * pitch, 20),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.6,
            (INK,) * 3,
            1,
            cv2.LINE_AA,
        )
    return band
