"""Pictures for the page."""

import cv2
import numpy as np
from fastapi import Response

from unshade.core.arrays import Array
from unshade.core.colour import quantise, to_unit
from unshade.core.resample import resize, size_within
from unshade.edit.images import Artwork, Mask
from unshade.io.sheet import on_paper, panel

MASK_PIXELS, THUMBNAIL_PIXELS = 3_000_000, 20_000


def jpeg(pixels: Array, alpha: Array | None = None) -> Response:  # [H, W, 3] uint8 sRGB
    shown = pixels if alpha is None else quantise(on_paper(to_unit(pixels), alpha), np.uint8)
    options = [
        cv2.IMWRITE_JPEG_QUALITY,
        92,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
    ]
    _, data = cv2.imencode(".jpg", cv2.cvtColor(shown, cv2.COLOR_RGB2BGR), options)
    return Response(data.tobytes(), media_type="image/jpeg")


def stencil(cover: Array) -> Response:  # [H, W] unsigned integers, or floats in 0..1
    """White with the mask as its alpha, which a canvas can add to or cut from its own."""
    alpha = quantise(to_unit(resize(cover, *size_within(cover.shape, MASK_PIXELS))), np.uint8)
    _, data = cv2.imencode(".png", cv2.merge([np.full_like(alpha, 255)] * 3 + [alpha]))
    return Response(data.tobytes(), media_type="image/png")


def preview(image: Mask | Artwork) -> Response:
    if isinstance(image, Mask):
        return stencil(image.values)
    photo = image.photo
    return jpeg(
        panel("image", photo.linear, size_within(photo.linear.shape, THUMBNAIL_PIXELS), photo.alpha)
    )
