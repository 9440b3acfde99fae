"""`unshade retexture`"""

from pathlib import Path
from typing import Annotated, Any

import tyro

from unshade.cli.editing import CORNERS, PhotoInput, SaveRecipe, finish, open_input, points
from unshade.cli.parsing import OutputFile, Reading, parse
from unshade.core.errors import UnshadeError


def retexture(
    photo: PhotoInput,
    /,
    output: OutputFile,
    reading: Reading,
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
        output: The picture to write.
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

    layers = open_input(photo, reading, output, (mask, texture), save_recipe)
    surface = mask or edit.select(layers, points(at or "", "--at", "X,Y", layers)[0])
    step: Any
    if texture:
        quad = corners and points(corners, "--corners", CORNERS, layers)
        step = edit.Retexture(
            mask=surface, texture=texture, size=size, angle=angle, corners=quad, gloss=gloss
        )
    else:
        step = edit.Recolor(mask=surface, color=color, grain=grain)
    return finish(layers, edit.Recipe(steps=[step]), output, save_recipe)


def run(arguments: list[str]) -> int:
    return parse(retexture, "retexture", arguments)
