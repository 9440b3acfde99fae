"""`unshade retexture`"""

from pathlib import Path
from typing import Annotated, Any

import tyro

from unshade.cli.editing import CORNERS, Clips, EditInput, EditOutput, SaveRecipe, Subject
from unshade.cli.parsing import Reading, parse
from unshade.core.errors import UnshadeError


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
    size: float = 0.25,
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
    from unshade import edit

    subject = Subject(photo, reading, clips, output, (mask, texture), save_recipe)
    surface = mask or edit.select(subject.layers, subject.points(at or "", "--at", "X,Y")[0])
    step: Any
    if texture:
        quad = corners and subject.points(corners, "--corners", CORNERS)
        step = edit.Retexture(
            mask=surface, texture=texture, size=size, angle=angle, corners=quad, gloss=gloss
        )
    else:
        step = edit.Recolor(mask=surface, color=color, grain=grain)
    return subject.finish(edit.Recipe(steps=[step]))


def run(arguments: list[str]) -> int:
    return parse(retexture, "retexture", arguments)
