"""`unshade retexture`"""

from pathlib import Path
from typing import Annotated

import tyro

from unshade.cli.editing import CORNERS, Clips, EditInput, EditOutput, SaveRecipe, Subject
from unshade.cli.parsing import Reading, needs, parse
from unshade.core.errors import UnshadeError

SIZE = 0.25


def retexture(
    photo: EditInput,
    /,
    output: EditOutput,
    reading: Reading,
    clips: Clips,
    mask: Path | None = None,
    at: Annotated[str | None, tyro.conf.arg(metavar="X,Y")] = None,
    texture: Path | None = None,
    color: Annotated[str | None, tyro.conf.arg(metavar="HEX")] = None,
    grain: float = 0,
    size: float = SIZE,
    angle: float = 0,
    corners: Annotated[str | None, tyro.conf.arg(metavar="X1,Y1,...,X4,Y4")] = None,
    gloss: float = 0,
    save_recipe: SaveRecipe = None,
) -> int:
    """Give a surface a new texture or colour, under the light that it had.

    Args:
        mask: An image that is white on the surface.
        at: Or a pixel on the surface, to select it from.
        texture: A tile to lay on it.
        color: Or an sRGB colour to paint it.
        grain: From 0 to 1: how much of the old pattern a colour keeps.
        size: A tile's width, as a share of the picture's width or of the corners' top edge.
        angle: Degrees to turn the tile clockwise.
        corners: A rectangle on the surface, in pixels, clockwise from top left. Without it, the
            perspective comes from the normals.
        gloss: From 0 to 1: how much of the old sheen a texture keeps.
    """
    if (mask is None) == (at is None):
        raise UnshadeError("give either --mask or --at")
    if (texture is None) == (color is None):
        raise UnshadeError("give either --texture or --color")
    if texture:
        needs("--color", grain=grain)
    else:
        needs("--texture", size=size != SIZE, angle=angle, corners=corners, gloss=gloss)
    import numpy as np

    from unshade import edit
    from unshade.edit.selection import check_selection

    subject = Subject(photo, reading, clips, output, (mask, texture), save_recipe)
    quad = None if corners is None else subject.points(corners, "--corners", CORNERS)
    surface = mask or np.ones((1, 1), bool)  # a stand-in, while the other options are checked
    step = (
        edit.Retexture(
            mask=surface, texture=texture, size=size, angle=angle, corners=quad, gloss=gloss
        )
        if texture
        else edit.Recolor(mask=surface, color=color, grain=grain)
    )
    if at is not None:
        (place,) = subject.points(at, "--at", "X,Y")
        check_selection(place)
        step = type(step)(**dict(step) | {"mask": edit.select(subject.layers, place)})
    return subject.finish(edit.Recipe(steps=[step]))


def run(arguments: list[str]) -> int:
    return parse(retexture, "retexture", arguments)
