"""`unshade insert`"""

from pathlib import Path
from typing import Annotated

import tyro

from unshade.cli.editing import CORNERS, PhotoInput, SaveRecipe, finish, open_input, points
from unshade.cli.parsing import OutputFile, Reading, parse


def insert(
    photo: PhotoInput,
    /,
    output: OutputFile,
    image: Path,
    corners: Annotated[str, tyro.conf.arg(metavar="X1,Y1,...,X4,Y4")],
    reading: Reading,
    occluder: Path | None = None,
    opacity: float = 1,
    save_recipe: SaveRecipe = None,
) -> int:
    """Place a poster or logo on a surface, lit by the scene.

    Args:
        output: The picture to write.
        image: The poster. Its alpha is kept.
        corners: Where its corners go, in pixels, clockwise from top left.
        occluder: An image that is white on whatever stands in front of it.
        opacity: From 0 to 1.
    """
    from unshade import edit

    layers = open_input(photo, reading, output, (image, occluder), save_recipe)
    quad = points(corners, "--corners", CORNERS, layers)
    step = edit.Insert(image=image, corners=quad, occluder=occluder, opacity=opacity)
    return finish(layers, edit.Recipe(steps=[step]), output, save_recipe)


def run(arguments: list[str]) -> int:
    return parse(insert, "insert", arguments)
