"""The layers of each frame of a clip, one frame at a time."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.io.photo import Photo
from unshade.models.base import Model
from unshade.pipeline import declared_white, decompose_photo, estimate, white_level
from unshade.sequence import matching, names
from unshade.sequence.cameras import CameraKind
from unshade.sequence.clips import Clip
from unshade.sequence.fixed import FixedCamera
from unshade.sequence.moving import MovingCamera

type Notify = Callable[[str], object]
SAMPLES = 24  # frames that decide the kind of camera, and the white


class Moment(NamedTuple):
    position: int  # in the clip's frames
    photo: Photo | UnshadeError
    layers: Decomposition | None = None  # None if it was not wanted, or could not be read
    in_front: Array | None = None  # [h, w] the cover of whatever passes a fixed camera


class Shot:
    """Nothing is analysed until a frame is asked for. `notify` gets what a user should know."""

    def __init__(self, clip: Clip, model: Model, camera: CameraKind, notify: Notify) -> None:
        if camera not in get_args(CameraKind):
            raise UnshadeError(
                f"camera is one of {', '.join(get_args(CameraKind))}, not {camera!r}"
            )
        self.clip, self.model, self.asked, self.notify = clip, model, camera, notify
        if missing := names.gaps([frame.number for frame in clip.frames]):
            notify(f"{clip.path}: frames are missing: {missing}")

    @cached_property
    def opening(self) -> tuple[int, Photo]:
        """The first frame that can be read. It settles the size, and recipes refer to it."""
        errors: list[UnshadeError] = []
        for index, photo in self.clip.read(range(len(self.clip.frames))):
            if isinstance(photo, Photo):
                return index, photo
            errors = errors or [photo]
        raise errors[0]

    @cached_property
    def first(self) -> Decomposition:
        layers = next(self.moments([self.opening[0]])).layers
        assert layers
        return layers

    @cached_property
    def camera(self) -> CameraKind:
        if self.asked != "auto":
            return self.asked
        fixed = matching.is_fixed([matching.edges(photo) for _, photo in self._samples()])
        kind: CameraKind = "fixed" if fixed else "moving"
        self.notify(f"{self.clip.path}: taken as one shot from a {kind} camera; see --camera")
        return kind

    def fits(self, photo: Photo) -> bool:
        return photo.linear.shape == self.opening[1].linear.shape

    def moments(self, wanted: Collection[int], from_start: bool = False) -> Iterator[Moment]:
        """With `from_start`, the frames before and between the wanted ones come too, unsplit."""
        wanted = set(wanted)
        moving = MovingCamera(self.model) if self.camera == "moving" else None
        warm = {
            i - back for i in wanted for back in range(moving.warm_up if moving else 1) if i >= back
        }
        size = self.opening[1].linear.shape
        for index, photo in self.clip.read(range(max(wanted) + 1) if from_start else warm):
            if isinstance(photo, Photo) and index in wanted:
                if size != (size := photo.linear.shape):
                    name = self.clip.frames[index].path.name
                    self.notify(
                        f"{self.clip.path}: the size changes to {size[1]} x {size[0]} at {name}"
                    )
                yield Moment(index, photo, *self._split(index, photo, moving))
                continue
            if moving and index in warm and isinstance(photo, Photo) and self.fits(photo):
                moving.steady(estimate(photo, self.model))
            if from_start or index in wanted:
                yield Moment(index, photo)

    def _split(
        self, index: int, photo: Photo, moving: MovingCamera | None
    ) -> tuple[Decomposition, Array | None]:
        if self.camera == "separate" or not self.fits(photo):
            layers, in_front = decompose_photo(photo, self.model), None
        else:
            layers, in_front = (moving or self._fixed).split(index, photo)
        return replace(layers, origin=replace(layers.origin, white=self._white)), in_front

    @cached_property
    def _white(self) -> float:
        """One for all frames, set by the brightest, so that a fade or a dawn stays one."""
        if not self.opening[1].origin.scene_referred:
            return 1
        return declared_white(max(white_level(photo) for _, photo in self._samples()))

    @cached_property
    def _fixed(self) -> FixedCamera:
        start, opening = self.opening
        return FixedCamera(self._usable, range(start, len(self.clip.frames)), opening, self.model)

    def _samples(self) -> Iterator[tuple[int, Photo]]:
        spread = np.linspace(self.opening[0], len(self.clip.frames) - 1, SAMPLES)
        return self._usable(set(spread.round().astype(int).tolist()))

    def _usable(self, indices: Collection[int]) -> Iterator[tuple[int, Photo]]:
        for index, photo in self.clip.read(indices):
            if isinstance(photo, Photo) and self.fits(photo):
                yield index, photo
