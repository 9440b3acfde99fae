"""Clips from Python."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from unshade.core.decomposition import Decomposition
from unshade.core.errors import UnshadeError
from unshade.edit import Recipe
from unshade.io.photo import chosen_space
from unshade.models.base import Model
from unshade.models.registry import load_model
from unshade.sequence.cameras import CameraKind
from unshade.sequence.clips import open_clip
from unshade.sequence.editing import write_edit
from unshade.sequence.shot import Shot

Name = str | os.PathLike[str]


class Clip:
    """A folder of frames, a pattern such as `a.####.exr`, or a video.

    Gaps, changes of size and lost surfaces are logged as warnings under "unshade".
    """

    def __init__(
        self,
        source: Name,
        model: Name | Model = "joint",
        *,
        camera: CameraKind = "auto",
        linear: bool = False,
        colorspace: Name | None = None,
    ) -> None:
        frames = open_clip(Path(source), chosen_space(linear, colorspace))
        loaded = model if isinstance(model, Model) else load_model(model)
        self._shot = Shot(frames, loaded, camera, logging.getLogger("unshade").warning)

    @property
    def names(self) -> list[str]:
        return [frame.path.name for frame in self._shot.clip.frames]

    @property
    def camera(self) -> CameraKind:
        """What was asked for, or else what was detected."""
        return self._shot.camera

    def decompose(self) -> Iterator[Decomposition]:
        """Each frame's layers in turn, in the order of `names`."""
        for moment in self._shot.moments(range(len(self.names))):
            if isinstance(moment.photo, UnshadeError):
                raise moment.photo
            assert moment.layers
            yield moment.layers

    def edit(
        self, recipe: Recipe, output: Name, *, fps: float | None = None, overwrite: bool = False
    ) -> list[Path]:
        """Write to a folder, a pattern or a video, and return the files.

        If a frame fails, the others are still written before the error is raised.
        """
        outcomes = list(write_edit(self._shot, recipe, Path(output), fps, overwrite))
        if problems := [outcome.problem for outcome in outcomes if outcome.problem]:
            more = f" ({len(problems) - 1} more failed)" if problems[1:] else ""
            raise UnshadeError(problems[0] + more)
        return sorted(path for outcome in outcomes for path in outcome.job.outputs)
