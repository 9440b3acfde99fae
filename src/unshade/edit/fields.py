"""The kinds of value in a recipe, and how a wrong one is reported."""

import base64
import binascii
import os
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from PIL import Image
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
)

from unshade.core.arrays import Array
from unshade.core.colour import decode_srgb
from unshade.core.errors import UnshadeError
from unshade.edit.images import Artwork, Mask

# Turns a recipe's text, unless it is a data URL, into a file or a decoded image.
Resolver = Callable[[str], os.PathLike[str] | Mask | Artwork]


def complaint(error: ValidationError) -> str:
    """The first fault, after the path of its field, such as steps[0].lights[1].kelvin."""
    first = error.errors()[0]
    parts, path = first["loc"], ""
    for index, part in enumerate(parts):
        # After an index, pydantic names the type that it chose. That is no field.
        if isinstance(part, int) or not (index and isinstance(parts[index - 1], int)):
            path += f"[{part}]" if isinstance(part, int) else f".{part}"
    context = first.get("ctx", {})
    message = {
        "extra_forbidden": "no such field",
        "missing": "is missing",
        "union_tag_not_found": 'needs a "type"',
        "union_tag_invalid": f"no type {context.get('tag')!r}; give {context.get('expected_tags')}",
        "value_error": str(context.get("error")),
    }.get(first["type"], first["msg"].removeprefix("Input "))
    return f"{path.lstrip('.')}: {message}" if path else message


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class _Reporting(ModelMetaclass):
    def __call__(cls, **fields: Any) -> Any:
        try:
            return super().__call__(**fields)
        except ValidationError as error:
            raise UnshadeError(complaint(error)) from error


class Part(BaseModel, metaclass=_Reporting):
    """Built from Python, a wrong part raises UnshadeError, as a wrong file does."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _image(kind: type[Mask | Artwork], value: Any, info: ValidationInfo) -> Mask | Artwork:
    try:
        if isinstance(value, str) and value.startswith("data:"):
            return kind.read(base64.b64decode(value.partition(",")[2]), "the embedded image")
        if isinstance(value, str) and info.context:
            value = info.context(value)
        if isinstance(value, str | os.PathLike | bytes | Image.Image | np.ndarray):
            return kind.read(value)
    except (UnshadeError, binascii.Error) as error:
        raise ValueError(str(error)) from error
    if not isinstance(value, kind):
        raise ValueError("should be an image: a file's name or a data URL")
    return value


def _data_url(image: Mask | Artwork) -> str:
    media_type, data = image.to_file()
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _not_empty(mask: Mask) -> Mask:
    if not mask.values.any():
        raise ValueError("selects nothing; white marks the surface")
    return mask


def _hex(text: str) -> str:
    if not (digits := re.fullmatch(r"#?([0-9a-f]{6}|[0-9a-f]{3})", text.strip().lower())):
        raise ValueError(f"{text!r} is not an sRGB colour such as #d9c7a8")
    return "#" + (digits[1] if len(digits[1]) == 6 else "".join(2 * d for d in digits[1]))


def linear_colour(colour: str) -> Array:  # [3]
    return decode_srgb(np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)[None])[0]


def _clockwise(corners: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    edges = np.roll(corners, -1, axis=0) - corners
    after = np.roll(edges, -1, axis=0)
    if not (edges[:, 0] * after[:, 1] - edges[:, 1] * after[:, 0] > 1e-9).all():
        raise ValueError("should go clockwise from the top left, round a shape with no dent")
    return corners


_EMBEDDED = PlainSerializer(_data_url, when_used="json")
AnyMask = Annotated[Mask, PlainValidator(partial(_image, Mask)), _EMBEDDED]
SurfaceMask = Annotated[AnyMask, AfterValidator(_not_empty)]
Picture = Annotated[Artwork, PlainValidator(partial(_image, Artwork)), _EMBEDDED]
Colour = Annotated[str, AfterValidator(_hex)]
Share = Annotated[float, Field(ge=0, le=1)]
Strength = Annotated[float, Field(ge=0, le=1e6)]
Degrees = Annotated[float, Field(ge=-360, le=360)]


def _fraction(value: float) -> float:
    if abs(value) > 10:
        raise ValueError("should be a fraction of the picture, such as 0.5, not pixels")
    return value


Fraction = Annotated[float, AfterValidator(_fraction)]
Point = tuple[Fraction, Fraction]  # from the left and from the top
Corners = Annotated[tuple[Point, Point, Point, Point], AfterValidator(_clockwise)]
