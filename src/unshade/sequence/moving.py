"""A moving camera: each frame's layers are drawn towards the earlier ones along optical flow."""

from typing import NamedTuple

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.filters import blur, blur_within
from unshade.core.geometry import normalise
from unshade.io.photo import Photo
from unshade.models.base import Model
from unshade.pipeline import Estimate, complete, estimate
from unshade.sequence import flow

MEMORY = 12  # frames
MISMATCH = 0.35  # in log units: where the photos differ by more, the flow is wrong
BROAD = 3  # pixels
DARK = 0.02


class Past(NamedTuple):
    detail: Array  # [h, w]
    log_photo: Array  # [h, w, 3], like the next two
    log_albedo: Array
    normals: Array
    age: Array  # [h, w] how many frames stand behind each pixel


class MovingCamera:
    warm_up = 5 * MEMORY  # what lies further back has under a hundredth of a share

    def __init__(self, model: Model) -> None:
        self.model = model
        self.past: Past | None = None

    def split(self, index: int, photo: Photo) -> tuple[Decomposition, None]:
        return complete(photo, self.steady(estimate(photo, self.model))), None

    def steady(self, small: Estimate) -> Estimate:
        now = Past(
            flow.detail(small.photo),
            np.log(small.photo.clip(0) / small.white + DARK),
            np.log(small.albedo + DARK),
            small.normals,
            np.ones(small.albedo.shape[:2], np.float32),
        )
        self.past = now = _blended(now, self.past) if self.past else now
        albedo = (np.exp(now.log_albedo) - DARK).clip(small.albedo / 4, 1)
        # The fine part of the change is noise and the flow's slips. It goes to the residual.
        shading = small.shading * blur(small.albedo, BROAD) / blur(albedo, BROAD)
        return small._replace(albedo=albedo, shading=shading, normals=now.normals)


def _blended(now: Past, past: Past) -> Past:
    at = flow.places(now.detail, past.detail)

    def carried(layer: Array) -> Array:
        return cv2.remap(layer, at, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE)

    mismatch = now.log_photo - carried(past.log_photo)
    exposure = np.median(mismatch[::8, ::8], axis=(0, 1))  # with the white balance
    mismatch -= exposure
    squared = cv2.transform(blur(mismatch, 1) ** 2, np.full((1, 3), 1 / 3))
    known = np.exp(-((squared / MISMATCH**2) ** 2))
    if known.mean() < 0.4:  # a cut
        return now
    age = cv2.remap(past.age, at, None, cv2.INTER_NEAREST) * known
    share = cv2.merge([age / (age + 1)] * 3)

    def drawn(own: Array, earlier: Array) -> Array:
        """Where the past is unknown, the correction is the neighbours'."""
        change = earlier - own
        unknown = float(share.mean()) * (1 - share * (MEMORY + 1) / MEMORY)
        return own + share * change + unknown * blur_within(change, age, 16)

    normals = carried(past.normals)
    return now._replace(
        log_albedo=drawn(now.log_albedo, carried(past.log_albedo)),
        normals=normalise(drawn(now.normals, normals @ _turn(normals, now.normals, age))),
        age=np.minimum(age + 1, MEMORY),
    )


def _turn(before: Array, after: Array, weights: Array) -> Array:  # [3, 3], for row vectors
    """The camera's rotation, by Kabsch's method. Without it, normals would lag behind a pan."""
    a, b = (normals[::4, ::4].reshape(-1, 3) for normals in (before, after))
    shares = weights[::4, ::4].reshape(-1, 1) / (weights[::4, ::4].sum() + 1e-9)
    left, _, right = np.linalg.svd((a * shares).T @ b + 0.02 * np.eye(3))
    return (left @ right).astype(np.float32)
