"""A list of steps, and its versioned JSON form."""

import json
import os
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from unshade.core.errors import UnshadeError
from unshade.edit.fields import Part, Resolver, complaint
from unshade.edit.steps import Step
from unshade.io.atomic import atomic_path

RECIPE_VERSION = 1
MOST_STEPS = 200


class Recipe(Part):
    version: Annotated[int, Field(ge=1)] = RECIPE_VERSION
    field_of_view: Annotated[float, Field(ge=5, le=150)] | None = None  # across the longer side
    steps: Annotated[tuple[Step, ...], Field(max_length=MOST_STEPS)] = ()

    @model_validator(mode="before")
    @classmethod
    def _not_newer(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError('a recipe is an object such as {"version": 1, "steps": []}')
        version = str(data.get("version")).partition(".")[0]
        if version.isdecimal() and int(version) > RECIPE_VERSION:
            raise ValueError(f"version: {version} is from a newer Unshade; upgrade to read it")
        return data

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """File names in it count from its own folder."""
        path = Path(path)
        return cls.parse(path.read_bytes(), str(path), lambda name: beside(path, name))

    @classmethod
    def parse(
        cls, text: str | bytes, name: str = "the recipe", resolve: Resolver | None = None
    ) -> Self:
        """From JSON. Without `resolve`, images must be embedded, so no file is ever opened."""
        try:
            data = json.loads(text, object_pairs_hook=_without_repeats)
            return cls.model_validate(data, context=resolve or _refuse)
        except ValidationError as error:
            raise UnshadeError(f"{name}: {complaint(error)}") from error
        except UnicodeDecodeError as error:
            raise UnshadeError(f"{name}: not UTF-8 text; save it as UTF-8") from error
        except (ValueError, RecursionError) as error:
            raise UnshadeError(f"{name}: not valid JSON ({error})") from error

    def to_json(self) -> str:
        """With every mask and picture embedded."""
        return self.model_dump_json(indent=2, exclude_none=True) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_path(Path(path)) as partial:
            partial.write_text(self.to_json(), encoding="utf-8")


def beside(recipe: Path, name: str) -> Path:
    """Also for a name from Windows, or from a Mac, which spells accents with two characters."""
    name = os.path.expanduser(name.replace("\\", "/"))
    spellings = [name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    paths = [recipe.parent / spelling for spelling in spellings]
    return next((path for path in paths if path.exists()), paths[0])


def _refuse(name: str) -> Path:
    raise UnshadeError("names a file, but images must be embedded here as data URLs")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields and fields[key] != value:
            raise ValueError(f"{key!r} is given twice")
        fields[key] = value
    return fields
