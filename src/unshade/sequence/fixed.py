"""A fixed camera: one albedo and one set of normals from all frames, and a shading for each."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.bands import for_each_band
from unshade.core.colour import luminance
from unshade.core.decomposition import Decomposition
from unshade.core.enlarge import FLOOR
from unshade.core.filters import blur
from unshade.core.geometry import normalise
from unshade.core.resample import enlarged_rows, resize
from unshade.io.photo import Photo
from unshade.models.base import Model
from unshade.pipeline import Estimate, complete, estimate, shrink, white_level
from unshade.sequence.passers import edge_strength, has_new_outline, in_front, oddness
from unshade.sequence.stacks import stacks

type Reader = Callable[[Collection[int]], Iterator[tuple[int, Photo]]]  # skips bad frames
DARK = 0.02  # in albedo this low, a quotient is mostly noise
AGREEMENT = 0.15  # in log albedo: frames further than this from the rest count for less
# Powers of that distance's weight, round by round: first towards the median, then past outliers.
STRICTNESS = (0.5, 0.5, 0.5, 1, 1)


class FixedCamera:
    def __init__(self, read: Reader, span: range, opening: Photo, model: Model) -> None:
        self.model = model
        self.size = size = model.working_size(*opening.linear.shape[:2])
        shrunk = ((index, shrink(photo, size, white_level(photo))) for index, photo in read(span))
        stacked: dict[int, Estimate] = {}  # by the middle frame of each stack
        self.stacked = stacked
        self.alone: set[int] = set()  # the frames that are a stack by themselves
        for picture, frames in stacks(shrunk, span):
            middle = frames[len(frames) // 2]
            stacked[middle] = estimate(Photo(picture, origin=opening.origin), model, size)
            if len(frames) == 1:
                self.alone.add(middle)
        self.log_albedo, weights = _consensus(list(stacked.values()))
        pairs = zip(stacked.values(), weights, strict=True)
        self.small_normals = normalise(np.asarray(sum(e.normals * w[..., None] for e, w in pairs)))
        self.small_albedo = (np.exp(self.log_albedo) - DARK).clip(1e-4, 1)

        # Middle frames lend their fine detail where they are well lit and nothing is in the way.
        self.albedo, self.normals = (np.zeros_like(opening.linear) for _ in range(2))
        self.usual_edges = np.zeros_like(weights[0])
        for (index, photo), weight in zip(read(stacked), weights, strict=True):
            own = self._as_shared(stacked[index], shrink(photo, size, stacked[index].white))
            weight *= _agreement(_log_photo(own) - _log_photo(stacked[index]))  # noqa: PLW2901
            layers, share = complete(photo, own), resize(weight, *photo.linear.shape[:2])[..., None]
            self.albedo += share * layers.albedo
            self.normals += share * layers.normals
            self.usual_edges += weight * _edges(own)
        total = weights.sum(axis=0)
        self.albedo = (self.albedo / resize(total, *self.albedo.shape[:2])[..., None]).clip(0, 1)
        self.normals, self.usual_edges = normalise(self.normals), self.usual_edges / total

    def _as_shared(self, stack: Estimate, photo: Array) -> Estimate:
        """The shared layers, with the shading that gives one of the stack's frames."""
        toe = DARK * stack.white
        light = (photo.clip(0) + toe) / (stack.photo.clip(0) + toe)
        shading = light * stack.shading * stack.albedo / self.small_albedo
        return Estimate(photo, self.small_albedo, shading, self.small_normals, stack.white, None)

    def _estimate(self, index: int, photo: Photo) -> Estimate:
        """The model is asked only about a frame in which something may be passing."""
        stack = self.stacked[min(self.stacked, key=lambda middle: abs(middle - index))]
        if index in self.alone:
            return stack
        white = white_level(photo)
        small = stack._replace(photo=shrink(photo, self.size, white), white=white)
        if has_new_outline(_edges(small), self.usual_edges):
            return estimate(photo, self.model)
        # The stack's highlights and clipping hold as far as the frame is lit as the stack is.
        floor = np.float32(FLOOR * white)
        gain = (stack.albedo * stack.shading + floor) / (stack.photo.clip(0) + floor)
        alike = cv2.merge([_agreement(_log_photo(small) - _log_photo(stack))] * 3)
        matte = np.maximum(small.photo, floor / 100) * (1 + alike * (gain - 1))
        shading = matte / self.small_albedo
        return Estimate(small.photo, self.small_albedo, shading, self.small_normals, white, None)

    def split(self, index: int, photo: Photo) -> tuple[Decomposition, Array | None]:
        """The frame's layers, and the cover [h, w] of whatever is passing through it."""
        small = self._estimate(index, photo)
        own, (height, width) = complete(photo, small), photo.linear.shape[:2]
        log_albedo, trust = np.log(small.albedo + DARK), _trust(small)
        change = log_albedo - self.log_albedo
        odd = oddness(change - _typical(change, trust), small.normals - self.small_normals)
        cover = in_front(odd * (trust / 0.3).clip(0, 1), _edges(small), self.usual_edges)
        soft = blur(small.albedo * small.shading, 2) / blur(self.small_albedo, 2)
        albedo, normals = (self.albedo.copy(), self.normals.copy())
        shading = np.empty_like(own.shading)

        def fill(rows: slice) -> None:
            matte = own.albedo[rows] * own.shading[rows]  # without highlights, and not clipped
            steadied = DARK * enlarged_rows(soft, rows, height, width)
            shading[rows] = (matte + steadied) / (albedo[rows] + DARK)
            if cover is not None:
                share = enlarged_rows(cover, rows, height, width)[..., None]
                for layer, its in (
                    (albedo, own.albedo),
                    (shading, own.shading),
                    (normals, own.normals),
                ):
                    change = its[rows] - layer[rows]
                    layer[rows] += share * change
                normals[rows] = np.where(share > 0, normalise(normals[rows]), normals[rows])

        for_each_band(height, width, fill)
        return replace(own, albedo=albedo, shading=shading, normals=normals), cover


def _log_photo(small: Estimate) -> Array:
    return np.log(small.photo.clip(0) / small.white + DARK)


def _agreement(change: Array) -> Array:  # [h, w, 3] in logs -> [h, w]
    return 1 / (1 + blur(cv2.transform(change**2, np.full((1, 3), 1 / 3)), 1.5) / AGREEMENT**2)


def _edges(small: Estimate) -> Array:
    return edge_strength(small.photo / small.white)


def _trust(small: Estimate) -> Array:  # [h, w]
    """Low where the frame is too dark or too bright to show a surface's colour."""
    level = blur(luminance(small.photo).clip(0) / small.white, 1.5)
    clipped = ((small.photo.max(axis=2) / small.white - 0.9) / 0.08).clip(0, 1)
    return level / (level + 0.02) * (1 - 0.9 * clipped) + 1e-4


def _typical(change: Array, weights: Array) -> Array:  # [h, w, 3], [h, w] -> [3]
    """A frame's own gain and cast, which a model cannot tell from the light's."""
    values, shares = change[::6, ::6].reshape(-1, 3), weights[::6, ::6].ravel()
    return np.quantile(values, 0.5, axis=0, weights=shares, method="inverted_cdf")


def _consensus(frames: Sequence[Estimate]) -> tuple[Array, Array]:
    """The log albedo that the frames agree on, and each one's share in it [N, h, w]."""
    logs = [np.log(frame.albedo + DARK) for frame in frames]
    trusts = np.array([_trust(frame) for frame in frames])

    def mean(weights: Array) -> Array:
        parts = (cv2.merge([w] * 3) * log for w, log in zip(weights, logs, strict=True))
        return np.asarray(sum(parts))

    weights = trusts / trusts.sum(axis=0)
    for power in STRICTNESS:
        shared = mean(weights)
        for log, trust, weight in zip(logs, trusts, weights, strict=True):
            log -= _typical(log - shared, trust)  # noqa: PLW2901
            weight[...] = trust * _agreement(log - shared) ** power
        weights /= weights.sum(axis=0)
    return mean(weights), weights
