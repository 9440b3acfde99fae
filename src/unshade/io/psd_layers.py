"""Layers as a 16-bit Photoshop document whose blend modes rebuild the photo.

Photoshop blends encoded values, so the two top layers are worked out from the encoded, rounded
ones below them.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import imagecodecs
import numpy as np
from PIL import ExifTags, Image
from psd_tools import PSDImage
from psd_tools.constants import BlendMode, Compression, Resource, Tag
from psd_tools.psd.color_mode_data import ColorModeData
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_resources import ImageResource, ImageResources, ResoulutionInfo
from psd_tools.psd.layer_and_mask import ChannelData, LayerInfo, LayerInfoBlock
from psd_tools.psd.tagged_blocks import TaggedBlock

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band, map_bands
from unshade.core.colour import luminance, quantise, to_unit
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.core.geometry import normalise
from unshade.io.atomic import atomic_path
from unshade.io.decoders.psd import open_document, refusing_damage
from unshade.io.layer_notes import SaveOptions, read_note, write_note
from unshade.io.picture_layers import shading_scale, unclip_shading
from unshade.io.profiles import apply_profile, encode, export_profile
from unshade.io.reader import first_bytes

NOTE_RESOURCE = 4000  # the first number that the format leaves to plug-ins
LONGEST_SIDE, MOST_BYTES = 30_000, 2**31 - 1  # of .psd; .psb has room for more
LAYER_NAMES = ("Albedo", "Shading", "Original", "Normals")


def save_psd(layers: Decomposition, path: Path, options: SaveOptions) -> None:
    (height, width), large = layers.image.shape[:2], path.suffix.lower() == ".psb"
    if layers.origin.scene_referred and luminance(layers.image).max() > 1.01:
        raise UnshadeError(f"{path}: this format would clip an HDR photo; use exr or npz")
    if max(height, width) > LONGEST_SIDE * (10 if large else 1):
        raise UnshadeError(f"{path}: too long a side for this format; use psb, exr or tiff")
    # psd-tools copies what it is given several times, so it gets one pixel, and the rest is set.
    document = PSDImage.new("RGB" if layers.alpha is None else "RGBA", (1, 1), depth=16)
    record = document.low_level
    record.header.height, record.header.width = height, width
    record.header.version = 2 if large else 1
    profile, scale = export_profile(layers.profile), _balance(layers)
    photo = _add_layers(document, layers, profile, scale)

    # Photoshop looks for 16-bit layers in this block, not in the ordinary section.
    section = record.layer_and_mask_information
    info = section.layer_info
    assert info is not None and section.tagged_blocks is not None
    count = info.layer_count * (1 if layers.alpha is None else -1)  # minus: the merge has alpha
    block: Any = LayerInfoBlock(count, info.layer_records, info.channel_image_data)
    section.tagged_blocks[Tag.LAYER_16] = TaggedBlock(key=Tag.LAYER_16, data=block)
    section.layer_info = LayerInfo()
    if layers.alpha is not None:
        section.tagged_blocks.set_data(Tag.SAVING_MERGED_TRANSPARENCY16)
    record.image_data.data = cast(bytes, _merged(photo, layers.alpha).view(np.uint8).ravel().data)
    for key, data in _resources(layers, profile, scale).items():
        record.image_resources[key] = ImageResource(key=key, data=data)

    with atomic_path(path) as partial, partial.open("wb") as file:
        stored = sum(len(c.data) for layer in block.channel_image_data or () for c in layer)
        if not large and stored + len(record.image_data.data) > MOST_BYTES - 2**22:
            raise UnshadeError(f"{path}: would pass the 2 GB of a PSD; use psb")
        record.write(file)


def psd_note(path: Path) -> bytes | None:
    """From the start of the file, without reading its layers."""
    first_bytes(path, str(path))
    with refusing_damage(str(path)), path.open("rb") as file:
        FileHeader.read(file), ColorModeData.read(file)
        return ImageResources.read(file).get_data(NOTE_RESOURCE)


def load_psd(path: Path) -> Decomposition:
    note, document = read_note(psd_note(path), path), open_document(path, str(path))
    profile = export_profile(note["profile"])
    by_name, stored = {layer.name: layer for layer in document}, {}
    for name in LAYER_NAMES:
        with refusing_damage(str(path)):
            pixels = by_name[name].numpy() if name in by_name else None
        if pixels is None or pixels.shape[:2] != (document.height, document.width):
            raise UnshadeError(f"{path}: has no full-size layer named {name}")
        stored[name] = quantise(pixels, np.uint16)
    albedo, shading, image = (apply_profile(stored[n][..., :3], profile) for n in LAYER_NAMES[:3])
    albedo = (albedo / note["shading_scale"]).clip(0, 1)
    shading = shading.clip(0) * note["shading_scale"]
    unclip_shading(shading, stored["Shading"][..., :3] == 65535, image, albedo)
    normals = normalise(to_unit(stored["Normals"][..., :3]) * 2 - 1)
    alpha = to_unit(stored["Original"][..., 3]) if document.channels == 4 else None
    return Decomposition(image, albedo, shading, normals, alpha, note["profile"], note["origin"])


def _balance(layers: Decomposition) -> float:
    """A gain to move from the shading, which Multiply limits to 1, into the albedo's headroom."""
    headroom = 1 / max(float(layers.albedo.max()), 1e-3)
    return min(shading_scale(layers.shading), headroom)


def _add_layers(document: PSDImage, layers: Decomposition, profile: bytes, scale: float) -> Array:
    """Returns the photo as the document stores it."""

    def pixels(values: Callable[[slice], Array]) -> Array:
        return map_bands(layers.image.shape, np.uint16, lambda r: quantise(values(r), np.uint16))

    def add(
        name: str, colour: Callable[[slice], Array], mode: BlendMode = BlendMode.NORMAL
    ) -> None:
        blended = mode != BlendMode.NORMAL
        layer = document.create_pixel_layer_from_array(np.zeros((1, 1, 3)), name, blend_mode=mode)
        layer.low_level.bottom, layer.low_level.right = size
        info: Any = document.low_level.layer_and_mask_information.layer_info
        info.channel_image_data[-1][:] = [opaque if blended else alpha, *_channels(size, 3, colour)]
        layer.clipping = blended and layers.alpha is not None  # they take the albedo's alpha
        layer.visible = blended or name == "Albedo"

    def rest(rows: slice) -> Array:
        return to_unit(photo[rows]) - to_unit(albedo[rows]) * to_unit(shading[rows])

    size, cover = layers.image.shape[:2], layers.alpha
    opaque = alpha = _channels(size, 1, lambda _: np.full((1, size[1], 1), 65535, np.uint16))[0]
    if cover is not None:
        (alpha,) = _channels(size, 1, lambda rows: quantise(cover[rows, :, None], np.uint16))
    photo = pixels(lambda rows: encode(layers.image[rows], profile))
    albedo = pixels(lambda rows: encode(layers.albedo[rows] * scale, profile))
    shading = pixels(
        lambda rows: encode(layers.shading[rows] / scale, profile, lambda x: x.clip(0, 1))
    )
    add("Albedo", albedo.__getitem__)
    add("Shading", shading.__getitem__, BlendMode.MULTIPLY)
    add("Highlights", lambda rows: quantise(rest(rows), np.uint16), BlendMode.LINEAR_DODGE)
    add("Correction", lambda rows: quantise(-rest(rows), np.uint16), BlendMode.SUBTRACT)
    add("Original", photo.__getitem__)
    add("Normals", lambda rows: quantise((layers.normals[rows] + 1) / 2, np.uint16))
    return photo


def _planes(size: tuple[int, ...], count: int, band: Callable[[slice], Array]) -> Array:
    """Bands of uint16 [rows, W, count] as the format has them: [count, H, W], high byte first."""
    planes = np.empty((count, *size), ">u2")
    for_each_band(
        size[0], size[1], lambda rows: np.copyto(planes[:, rows], np.moveaxis(band(rows), 2, 0))
    )
    return planes


def _channels(
    size: tuple[int, ...], count: int, band: Callable[[slice], Array]
) -> list[ChannelData]:
    """Compressed several times faster than by psd-tools."""

    def deflate(plane: Array) -> ChannelData:
        data = imagecodecs.deflate_encode(plane.tobytes(), level=1)
        return ChannelData(Compression.ZIP_WITH_PREDICTION, bytes(data))

    steps = _planes(size, count, lambda rows: np.diff(band(rows), axis=1, prepend=np.uint16(0)))
    with ThreadPoolExecutor() as pool:
        return list(pool.map(deflate, steps))


def _merged(photo: Array, alpha: Array | None) -> Array:
    if alpha is None:
        return _planes(photo.shape[:2], 3, photo.__getitem__)

    def over_white(rows: slice) -> Array:
        cover = alpha[rows, :, None]
        return quantise(np.dstack([1 - (1 - to_unit(photo[rows])) * cover, cover]), np.uint16)

    return _planes(alpha.shape, 4, over_white)


def _resources(layers: Decomposition, profile: bytes, scale: float) -> dict[int, Any]:
    exif, tags = Image.Exif(), layers.origin.tags
    for tag in (ExifTags.Base.Artist, ExifTags.Base.Copyright):
        if tag.name in tags:
            exif[tag] = tags[tag.name].encode()
    dpi = round(min(tags.get("XResolution", 72), 30_000) * 65536)
    return {
        Resource.ICC_PROFILE: profile,
        Resource.RESOLUTION_INFO: ResoulutionInfo(dpi, 1, 1, dpi, 1, 1),
        Resource.EXIF_DATA_1: exif.tobytes().removeprefix(b"Exif\0\0"),
        NOTE_RESOURCE: write_note(layers.profile, layers.origin, shading_scale=scale).encode(),
    }
