"""`unshade select`"""

from pathlib import Path
from typing import Annotated

import tyro

from unshade.cli.editing import Still, points
from unshade.cli.parsing import OutputFile, Reading, parse
from unshade.core.errors import UnshadeError


def select(
    photo: Annotated[Path, tyro.conf.arg(metavar="PHOTO")],
    /,
    output: OutputFile,
    at: Annotated[tyro.conf.UseAppendAction[tuple[str, ...]], tyro.conf.arg(metavar="X,Y")],
    reading: Reading,
    tolerance: float = 0.5,
    curved: bool = False,
) -> int:
    """Make a mask of the surface at a pixel. The selection runs through shadows.

    Args:
        photo: A photo, or a saved layer file.
        output: The mask to write, as PNG.
        at: A pixel on the surface. Give it again to add another.
        tolerance: From 0 to 1: how unlike that pixel the surface may get.
        curved: Follow the surface round bends and folds.
    """
    if not at or output.suffix.lower() != ".png":
        raise UnshadeError("give --at X,Y and an output whose name ends in .png")
    import numpy as np

    from unshade import edit
    from unshade.core.colour import quantise
    from unshade.edit.selection import check_selection
    from unshade.io.writer import NOT_COLOUR, write_image

    still = Still(photo, reading, output)
    places = [points(text, "--at", "X,Y", still.picture)[0] for text in at]
    for place in places:
        check_selection(place, tolerance)
    scene = edit.Scene(still.layers)
    mask = np.max([edit.select(scene, place, tolerance, curved) for place in places], axis=0)
    write_image(output, quantise(mask[..., None], np.uint8), NOT_COLOUR)
    print(output)
    return 0


def run(arguments: list[str]) -> int:
    return parse(select, "select", arguments)
