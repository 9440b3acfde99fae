"""`unshade edit`"""

from pathlib import Path
from typing import Annotated

import tyro

from unshade.cli.editing import Clips, EditInput, EditOutput, Subject
from unshade.cli.parsing import Reading, parse


def edit(
    photo: EditInput,
    recipe: Annotated[Path, tyro.conf.arg(metavar="RECIPE.json")],
    /,
    output: EditOutput,
    reading: Reading,
    clips: Clips,
) -> int:
    """Apply a recipe.

    Args:
        recipe: From the studio, from --save-recipe, or your own.
    """
    from unshade.edit.recipe import Recipe, beside

    named: list[Path] = []

    def resolve(name: str) -> Path:
        named.append(beside(recipe, name))
        return named[-1]

    steps = Recipe.parse(recipe.read_bytes(), str(recipe), resolve)
    return Subject(photo, reading, clips, output, named).finish(steps)


def run(arguments: list[str]) -> int:
    return parse(edit, "edit", arguments)
