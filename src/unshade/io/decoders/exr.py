"""OpenEXR: finds the picture among parts and layers, and keeps its windows."""

from pathlib import Path

import OpenImageIO as oiio

from unshade.core.errors import NoPicture
from unshade.io.decoders.stored import Stored
from unshade.io.reader import check_size, read_channels, tags_of
from unshade.io.spaces import LINEAR_REC709, Space, is_known

BEAUTY_NAMES = ("combined", "rgba", "rgb", "beauty", "c", "finalimage")


def decode(source: oiio.ImageInput, path: Path, name: str) -> Stored:
    part, prefix = _find_picture(source, name)
    source.seek_subimage(part, 0)
    spec = source.spec()
    check_size(spec.height, spec.width, name)
    colours = [spec.channelindex(prefix + channel) for channel in "RGB"]
    colours = colours if min(colours) >= 0 else [spec.channelindex("Y")]
    alphas = [index] if (index := spec.channelindex(f"{prefix}A")) >= 0 else []
    first = min(colours + alphas)
    pixels = read_channels(source, path, name, range(first, max(colours + alphas) + 1))
    tags = tags_of(spec)
    interop = tags.get("colorInteropID", LINEAR_REC709)
    named = interop if interop not in (LINEAR_REC709, "data") and is_known(interop) else None
    return Stored(
        colour=pixels.take([index - first for index in colours], axis=2),
        alpha=pixels[..., alphas[0] - first] if alphas else None,
        premultiplied=True,
        space=Space(named=named, curve=1, primaries=tags.get("chromaticities")),
        scene_referred=True,
        windows=[spec.x, spec.y, spec.full_x, spec.full_y, spec.full_width, spec.full_height],
        tags=tags,
    )


def _find_picture(source: oiio.ImageInput, name: str) -> tuple[int, str]:
    """Its part and its channels' prefix: plain R, G, B or Y, or else a renderer's beauty pass."""
    layers, part = [], 0
    while source.seek_subimage(part, 0):
        channels = set(source.spec().channelnames)
        if channels >= {"R", "G", "B"} or ("Y" in channels and "X" not in channels):
            return part, ""
        prefixes = sorted(channel[:-1] for channel in channels if channel.endswith(".R"))
        layers += [(part, p) for p in prefixes if channels >= {f"{p}G", f"{p}B"}]
        part += 1
    source.geterror()
    beauties = [layer for layer in layers if layer[1].lower().split(".")[-2] in BEAUTY_NAMES]
    composites = [layer for layer in beauties if layer[1].startswith("Composite.")]
    if len(composites or beauties) == 1:
        return (composites or beauties)[0]
    listed = ", ".join(prefix[:-1] for _, prefix in (beauties or layers)[:4]) or "no colour layer"
    raise NoPicture(f"{name}: has no plain R, G, B channels and no one beauty pass, only {listed}")
