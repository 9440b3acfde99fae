"""Layers in one single-part OpenEXR file, with channels named as Nuke expects."""

from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.io.layer_notes import NOTE_KEY, SaveOptions, read_note, write_note
from unshade.io.plates import from_plate, plate_matrix, plate_tags, premultiply, to_plate
from unshade.io.reader import open_image, read_channels
from unshade.io.writer import Picture, write_picture


def _rgb(layer: str) -> tuple[str, ...]:
    return tuple(f"{layer}.{channel}" for channel in "RGB")


PLATE, ALPHA, NORMALS = ("R", "G", "B"), ("A",), ("N.X", "N.Y", "N.Z")
# EXR's plate is premultiplied, which loses colour under low alpha. This layer keeps it.
STRAIGHT = _rgb("unpremultiplied")
UNCERTAINTY = _rgb("uncertainty")


def save_exr(layers: Decomposition, path: Path, options: SaveOptions) -> None:
    matrix, dtype = plate_matrix(layers.origin), np.float16 if options.half else np.float32

    if options.half and layers.image.max() > 65504:
        raise UnshadeError(f"{path}: the photo is too bright for half floats")

    def rounded(values: Array) -> Array:
        return (
            values.clip(-65504, 65504).astype(dtype).astype(np.float32) if options.half else values
        )

    def groups(rows: slice) -> dict[tuple[str, ...], Array]:
        image, albedo, shading = (
            rounded(to_plate(layer[rows], matrix))
            for layer in (layers.image, layers.albedo, layers.shading)
        )
        plate: dict[tuple[str, ...], Array] = {PLATE: image}
        if layers.alpha is not None:
            alpha = layers.alpha[rows]
            plate = {
                PLATE: premultiply(image, alpha, layers.origin),
                ALPHA: alpha[..., None],
                STRAIGHT: image,
            }
        if layers.uncertainty is not None:
            plate[UNCERTAINTY] = layers.uncertainty[rows]
        return plate | {
            _rgb("albedo"): albedo,
            _rgb("shading"): shading,
            # A product per channel survives neither new primaries nor rounding, so this comes last.
            _rgb("residual"): rounded(image - albedo * shading),
            NORMALS: layers.normals[rows],
        }

    tags = plate_tags(layers.origin) | {NOTE_KEY: write_note(layers.profile, layers.origin)}
    picture = Picture(
        layers.image.shape[:2],
        lambda rows: np.concatenate(list(groups(rows).values()), axis=2, dtype=dtype),
        tags | ({"compression": "zip:1"} if options.half else {}),
        [name for group in groups(slice(0, 1)) for name in group],
        layers.origin.windows,
    )
    write_picture(path, picture)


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
    image, albedo, shading = (
        from_plate(layer(names), plate_matrix(note["origin"]))
        for names in (PLATE if alpha is None else STRAIGHT, _rgb("albedo"), _rgb("shading"))
    )
    albedo, shading = albedo.clip(0, 1, out=albedo), shading.clip(0, None, out=shading)
    uncertainty = layer(UNCERTAINTY) if UNCERTAINTY[0] in spec.channelnames else None
    return Decomposition(
        image, albedo, shading, layer(NORMALS), alpha, note["profile"], note["origin"], uncertainty
    )
