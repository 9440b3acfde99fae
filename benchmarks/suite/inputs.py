"""Pictures of any size and format, and videos, from the photos given."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from suite.plans import Size
from unshade.core.arrays import Array
from unshade.core.colour import linear_to_srgb, quantise, srgb_to_linear
from unshade.io.photo import read_photo
from unshade.io.writer import write_image

GRAIN = 3  # levels of 255, either way


@lru_cache(maxsize=4)
def pixels(photo: Path, size: Size) -> Array:  # [H, W, 3] uint8 sRGB
    whole = Image.fromarray(quantise(linear_to_srgb(read_photo(photo).linear), np.uint8))
    fitted = np.asarray(ImageOps.fit(whole, size))
    if size.width <= whole.width:
        return fitted
    # A smooth enlargement would flatter every codec.
    grain = np.random.default_rng(0).integers(-GRAIN, GRAIN + 1, fitted.shape, np.int16)
    return (fitted + grain).clip(0, 255).astype(np.uint8)


def _by_pillow(**options: object) -> Callable[[Path, Array], None]:
    return lambda path, picture: Image.fromarray(picture).save(path, **options)


def _deep(path: Path, picture: Array) -> None:
    write_image(path, picture * np.uint16(257))


def _linear(path: Path, picture: Array) -> None:
    curve = srgb_to_linear(np.linspace(0, 1, 256, dtype=np.float32)).astype(np.float16)
    write_image(path, curve[picture], {"compression": "zip:1"} if path.suffix == ".exr" else {})


def _jxl(path: Path, picture: Array) -> None:
    import imagecodecs

    path.write_bytes(imagecodecs.jpegxl_encode(picture, distance=1, effort=3, numthreads=0))


def _heic(path: Path, picture: Array) -> None:
    import pillow_heif

    image = pillow_heif.from_pillow(Image.fromarray(picture))
    image.save(path, quality=50, enc_params={"preset": "ultrafast"})


def _psd(path: Path, picture: Array) -> None:
    from psd_tools import PSDImage

    PSDImage.frompil(Image.fromarray(picture)).save(path)


WRITERS: dict[str, Callable[[Path, Array], None]] = {
    "jpg": _by_pillow(quality=92),
    "png": write_image,
    "tif": _deep,
    "webp": _by_pillow(quality=85, method=0),
    "avif": _by_pillow(speed=10),
    "jxl": _jxl,
    "heic": _heic,
    "psd": _psd,
    "exr": _linear,
    "hdr": _linear,
    "dpx": _deep,
}


def write_mask(path: Path, size: Size) -> None:
    """The lower half. A selection's area, and so an edit's time, would depend on the photo."""
    mask = np.zeros(size[::-1], np.uint8)
    mask[size.height // 2 :] = 255
    Image.fromarray(mask).save(path)


def write_video(path: Path, photo: Path, camera: str, size: Size, count: int) -> None:
    """The light drifts in colour. A moving camera sways, with the parallax of a corridor."""
    import av

    still = pixels(photo, size)
    y, x = np.mgrid[: size.height, : size.width].astype(np.float32)
    nearness = np.maximum(abs(2 * x / size.width - 1), abs(2 * y / size.height - 1)).clip(0.5)
    reach = nearness * (size.width / 12 if camera == "moving" else 0)
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 24, {"preset": "veryfast"}, **size._asdict())
        for sway in np.sin(np.arange(count, dtype=np.float32) / 12):
            moved = cv2.remap(
                still, x + sway * reach, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
            )
            lit = cv2.transform(moved, np.diag([0.9 + sway / 10, 0.9, 0.9 - sway / 10]))
            video.mux(stream.encode(av.VideoFrame.from_ndarray(lit, "rgb24")))
        video.mux(stream.encode())
