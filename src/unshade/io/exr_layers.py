"""Exact layers in one single-part OpenEXR file, with channels named as Nuke expects."""

from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.io.layer_notes import NOTE_KEY, read_note, write_note
from unshade.io.reader import open_image, read_channels
from unshade.io.writer import write_image


def _rgb(layer: str) -> tuple[str, ...]:
    return tuple(f"{layer}.{channel}" for channel in "RGB")


PLATE, ALPHA, NORMALS = ("R", "G", "B"), ("A",), ("N.X", "N.Y", "N.Z")
# EXR's plate is premultiplied, which loses colour under low alpha. This layer keeps it.
STRAIGHT = _rgb("unpremultiplied")


def save_exr(layers: Decomposition, path: Path) -> None:
    groups: dict[tuple[str, ...], Array] = {PLATE: layers.image}
    if layers.alpha is not None:
        alpha = layers.alpha[..., None]
        groups = {PLATE: layers.image * alpha, ALPHA: alpha, STRAIGHT: layers.image}
    groups |= {_rgb(name): getattr(layers, name) for name in ("albedo", "shading", "residual")}
    groups[NORMALS] = layers.normals
    tags = {NOTE_KEY: write_note(layers.profile), "colorInteropID": "lin_rec709_scene"}
    write_image(
        path, *groups.values(), tags=tags, channels=[name for group in groups for name in group]
    )


def load_exr(path: Path) -> Decomposition:
    with open_image(path, str(path)) as source:
        spec = source.spec()
        note = read_note(spec.getattribute(NOTE_KEY), path)
        pixels = read_channels(source, path, str(path))

    def layer(names: tuple[str, ...]) -> Array:
        if missing := set(names) - set(spec.channelnames):
            raise UnshadeError(f"{path}: has no channel {min(missing)}")
        return np.take(pixels, [spec.channelindex(name) for name in names], axis=2)

    alpha = layer(ALPHA)[..., 0] if "A" in spec.channelnames else None
    image = layer(PLATE if alpha is None else STRAIGHT)
    return Decomposition(
        image, layer(_rgb("albedo")), layer(_rgb("shading")), layer(NORMALS), alpha, note["profile"]
    )
