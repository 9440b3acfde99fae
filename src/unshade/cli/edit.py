"""`unshade edit`"""

from pathlib import Path
from typing import Annotated

import tyro

from unshade.cli.editing import PhotoInput, finish, open_input
from unshade.cli.parsing import OutputFile, Reading, parse


def edit(
    photo: PhotoInput,
    recipe: Annotated[Path, tyro.conf.arg(metavar="RECIPE.json")],
    /,
    output: OutputFile,
    reading: Reading,
) -> int:
    """Apply a recipe.

    Args:
        recipe: From the studio, from --save-recipe, or your own.
        output: The picture to write.
    """
    from unshade.edit.recipe import Recipe, beside

    named: list[Path] = []

    def resolve(name: str) -> Path:
        named.append(beside(recipe, name))
        return named[-1]

    steps = Recipe.parse(recipe.read_bytes(), str(recipe), resolve)
    return finish(open_input(photo, reading, output, named), steps, output)


def run(arguments: list[str]) -> int:
    return parse(edit, "edit", arguments)
