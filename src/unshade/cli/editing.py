"""What the editing commands share: open the layers, guard the inputs, render and write."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import tyro

from unshade.cli.parsing import Reading, numbers
from unshade.core.errors import UnshadeError

if TYPE_CHECKING:
    from unshade.core.decomposition import Decomposition
    from unshade.edit import Recipe

PhotoInput = Annotated[Path, tyro.conf.arg(metavar="PHOTO", help="A photo, or a saved layer file.")]
SaveRecipe = Annotated[
    Path | None, tyro.conf.arg(metavar="FILE", help="Also write the edit as a recipe.")
]
CORNERS = "X1,Y1,X2,Y2,X3,Y3,X4,Y4"


def open_input(
    photo: Path,
    reading: Reading,
    output: Path,
    inputs: Iterable[Path | None] = (),
    recipe: Path | None = None,
) -> "Decomposition":
    """The layers, once it is clear that `output` and `recipe` may be written."""
    from unshade.io.layer_files import is_ours
    from unshade.io.photo import chosen_space
    from unshade.io.photo_files import check_picture_name
    from unshade.pipeline import open_layers

    check_picture_name(output)
    if recipe and recipe.suffix.lower() != ".json":
        raise UnshadeError(f"{recipe}: a recipe's name ends in .json")
    for source in (photo, *inputs):
        if source and source.exists() and output.exists() and source.samefile(output):
            raise UnshadeError(f"{output}: is one of the inputs; choose another name")
    if is_ours(output):
        raise UnshadeError(f"{output}: holds saved layers; choose another name")
    return open_layers(photo, reading.model, chosen_space(reading.linear, reading.colorspace))


def points(text: str, option: str, form: str, layers: "Decomposition") -> list[tuple[float, float]]:
    """Pixel positions as the fractions of the picture that recipes hold."""
    values, (height, width) = numbers(text, option, form), layers.image.shape[:2]
    if max(map(abs, values[::2])) > 10 * width or max(map(abs, values[1::2])) > 10 * height:
        raise UnshadeError(f"{option}: {text} lies far outside the photo, {width} x {height}")
    return [(x / width, y / height) for x, y in zip(values[::2], values[1::2], strict=True)]


def finish(
    layers: "Decomposition", recipe: "Recipe", output: Path, saved: Path | None = None
) -> int:
    from unshade.edit import render

    render(layers, recipe).save(output)
    print(output)
    if saved:
        recipe.save(saved)
        print(saved)
    return 0
