"""`unshade insert`"""

from pathlib import Path
from typing import Annotated

import tyro

from unshade.cli.editing import CORNERS, Clips, EditInput, EditOutput, SaveRecipe, Subject
from unshade.cli.parsing import Reading, parse


def insert(
    photo: EditInput,
    /,
    output: EditOutput,
    image: Path,
    corners: Annotated[str, tyro.conf.arg(metavar="X1,Y1,...,X4,Y4")],
    reading: Reading,
    clips: Clips,
    occluder: Path | None = None,
    opacity: float = 1,
    save_recipe: SaveRecipe = None,
) -> int:
    """Place a poster or logo on a surface, lit by the scene.

    Args:
        image: The poster. Its alpha is kept.
        corners: Where its corners go, in pixels, clockwise from top left.
        occluder: An image that is white on whatever stands in front of it.
        opacity: From 0 to 1.
    """
    from unshade import edit

    subject = Subject(photo, reading, clips, output, (image, occluder), save_recipe)
    quad = subject.points(corners, "--corners", CORNERS)
    step = edit.Insert(image=image, corners=quad, occluder=occluder, opacity=opacity)
    return subject.finish(edit.Recipe(steps=[step]))


def run(arguments: list[str]) -> int:
    return parse(insert, "insert", arguments)
