"""What the editing commands share: open the layers, guard the inputs, render and write."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import tyro

from unshade.cli.parsing import Camera, Reading, numbers
from unshade.cli.progress import follow, notify
from unshade.core.errors import UnshadeError

if TYPE_CHECKING:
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


class Subject:
    """A still or a clip. It opens only once it is clear that the outputs may be written."""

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
            self.shot, self._still = None, open_still(source, reading, output, inputs)
            return
        from unshade.sequence.clips import open_clip
        from unshade.sequence.editing import destinations
        from unshade.sequence.shot import Shot

        clip = open_clip(source, reading.space())
        destinations(clip, output, [path for path in inputs if path])
        self.shot = Shot(clip, reading.choice().load(), clips.camera, notify)

    @property
    def layers(self) -> "Decomposition":
        return self.shot.first if self.shot else self._still

    def points(self, text: str, option: str, form: str) -> list[tuple[float, float]]:
        picture = self.shot.opening[1].linear if self.shot else self._still.image
        return points(text, option, form, picture.shape)

    def finish(self, recipe: "Recipe") -> int:
        failed = 0
        if self.shot:
            from unshade.sequence.editing import write_edit

            outcomes = write_edit(
                self.shot, recipe, self.output, self.clips.fps, self.clips.overwrite
            )
            failed = follow(outcomes, len(self.shot.clip.frames), "frame")
        else:
            from unshade.edit import render

            render(self.layers, recipe).save(self.output)
            print(self.output)
        if self.saved_recipe:
            recipe.save(self.saved_recipe)
            print(self.saved_recipe)
        return int(failed > 0)


def open_still(
    photo: Path, reading: Reading, output: Path, inputs: Iterable[Path | None] = ()
) -> "Decomposition":
    from unshade.io.layer_files import is_ours
    from unshade.io.photo_files import check_picture_name
    from unshade.pipeline import open_layers

    check_picture_name(output)
    for source in (photo, *inputs):
        if source and source.exists() and output.exists() and source.samefile(output):
            raise UnshadeError(f"{output}: is one of the inputs; choose another name")
    if is_ours(output):
        raise UnshadeError(f"{output}: holds saved layers; choose another name")
    return open_layers(photo, reading.choice(), reading.space())


def points(text: str, option: str, form: str, shape: tuple[int, ...]) -> list[tuple[float, float]]:
    """Pixel positions as the fractions of the picture that recipes hold."""
    values, (height, width) = numbers(text, option, form), shape[:2]
    if max(map(abs, values[::2])) > 10 * width or max(map(abs, values[1::2])) > 10 * height:
        raise UnshadeError(f"{option}: {text} lies far outside the photo, {width} x {height}")
    return [(x / width, y / height) for x, y in zip(values[::2], values[1::2], strict=True)]
