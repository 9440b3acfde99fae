"""What the editing commands share: guard the inputs, open the photo, render and write."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import tyro

from unshade.cli.parsing import Camera, Reading, needs, numbers
from unshade.cli.progress import follow, notify
from unshade.core.errors import UnshadeError

if TYPE_CHECKING:
    from unshade.core.arrays import Array
    from unshade.core.decomposition import Decomposition
    from unshade.edit import Recipe

EditInput = Annotated[
    Path,
    tyro.conf.arg(
        metavar="PHOTO|FRAMES|VIDEO",
        help="A photo, a saved layer file, a folder of frames, a pattern such as a.####.exr, or a "
        "video. Positions and masks refer to the first frame.",
    ),
]
EditOutput = Annotated[
    Path,
    tyro.conf.arg(
        aliases=["-o"],
        metavar="OUT",
        help="The picture to write. For a clip: a folder, a pattern or a video.",
    ),
]
SaveRecipe = Annotated[
    Path | None, tyro.conf.arg(metavar="FILE", help="Also write the edit as a recipe.")
]
CORNERS = "X1,Y1,X2,Y2,X3,Y3,X4,Y4"


@dataclass(frozen=True)
class Clips:
    """For frames and videos."""

    camera: Camera = "auto"
    fps: float | None = None
    """The rate of a video made from frames. Without this: the frames' own tag, or 24."""
    overwrite: bool = False
    """Redo finished frames, and replace any file in their way except an input."""


class Still:
    """A photo or its saved layers. It opens only if the output may be written."""

    def __init__(
        self, photo: Path, reading: Reading, output: Path, inputs: Iterable[Path | None] = ()
    ) -> None:
        from unshade.io.layer_files import holds_layers, is_ours
        from unshade.io.photo import read_photo
        from unshade.io.photo_files import check_picture_name
        from unshade.pipeline import open_layers

        check_picture_name(output)
        for source in (photo, *inputs):
            if source and source.exists() and output.exists() and source.samefile(output):
                raise UnshadeError(f"{output}: is one of the inputs; choose another name")
        if is_ours(output):
            raise UnshadeError(f"{output}: holds saved layers; choose another name")
        self._model = reading.choice()
        if not holds_layers(photo):
            self._photo = read_photo(photo, reading.space())
            self.picture = self._photo.linear
        elif self._model == Reading().choice():
            self.layers = open_layers(photo, self._model, reading.space())
            self.picture = self.layers.image
        else:
            raise UnshadeError(f"{photo}: holds saved layers; leave out --model and its options")

    @cached_property
    def layers(self) -> Decomposition:
        from unshade.pipeline import decompose_photo

        return decompose_photo(self._photo, self._model.load())


class Subject:
    """A still or a clip. Ask for `layers` last, so that mistakes show before the model runs."""

    def __init__(
        self,
        source: Path,
        reading: Reading,
        clips: Clips,
        output: Path,
        inputs: Iterable[Path | None] = (),
        saved_recipe: Path | None = None,
    ) -> None:
        from unshade.sequence.names import is_clip

        if saved_recipe and saved_recipe.suffix.lower() != ".json":
            raise UnshadeError(f"{saved_recipe}: a recipe's name ends in .json")
        self.clips, self.output, self.saved_recipe = clips, output, saved_recipe
        if not is_clip(source):
            needs("frames or a video", camera=clips.camera != "auto", fps=clips.fps is not None)
            self.shot, self._still = None, Still(source, reading, output, inputs)
            return
        from unshade.sequence.clips import open_clip
        from unshade.sequence.editing import destinations
        from unshade.sequence.shot import Shot

        clip = open_clip(source, reading.space())
        destinations(clip, output, [path for path in inputs if path])
        self.shot = Shot(clip, reading.choice().load(), clips.camera, notify)

    @property
    def layers(self) -> Decomposition:
        return self.shot.first if self.shot else self._still.layers

    @property
    def picture(self) -> Array:
        return self.shot.opening[1].linear if self.shot else self._still.picture

    def points(self, text: str, option: str, form: str) -> list[tuple[float, float]]:
        return points(text, option, form, self.picture)

    def finish(self, recipe: Recipe) -> int:
        from unshade.edit.rendering import check_masks, render

        check_masks(recipe, self.picture)
        failed = 0
        if self.shot:
            from unshade.sequence.editing import write_edit

            outcomes = write_edit(
                self.shot, recipe, self.output, self.clips.fps, self.clips.overwrite
            )
            failed = follow(outcomes, len(self.shot.clip.frames), "frame")
        else:
            render(self.layers, recipe).save(self.output)
            print(self.output)
        if self.saved_recipe:
            recipe.save(self.saved_recipe)
            print(self.saved_recipe)
        return int(failed > 0)


def points(text: str, option: str, form: str, picture: Array) -> list[tuple[float, float]]:
    """Pixel positions as the fractions of the picture that recipes hold."""
    values, (height, width) = numbers(text, option, form), picture.shape[:2]
    if max(map(abs, values[::2])) > 10 * width or max(map(abs, values[1::2])) > 10 * height:
        raise UnshadeError(f"{option}: {text} lies far outside the photo, {width} x {height}")
    return [(x / width, y / height) for x, y in zip(values[::2], values[1::2], strict=True)]
