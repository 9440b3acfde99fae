"""What a recipe can ask for. docs/editing.md explains each field."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from unshade.edit.fields import (
    AnyMask,
    Colour,
    Corners,
    Degrees,
    Part,
    Picture,
    Point,
    Share,
    Strength,
    SurfaceMask,
)


class Lamp(Part):
    color: Colour | None = None
    kelvin: Annotated[float, Field(ge=1000, le=15_000)] | None = None
    strength: Strength = 0.5
    softness: Share = 0
    gloss: Share = 0

    @model_validator(mode="after")
    def _one_colour(self) -> Self:
        if self.color and self.kelvin:
            raise ValueError("give color or kelvin, not both")
        return self


class DirectionalLight(Lamp):
    type: Literal["directional"] = "directional"
    direction: tuple[float, float, float]  # towards the light

    @field_validator("direction")
    @classmethod
    def _not_zero(cls, direction: tuple[float, ...]) -> tuple[float, ...]:
        if not any(direction):
            raise ValueError("0, 0, 0 points nowhere")
        return direction


class PlacedLamp(Lamp):
    position: Point
    distance: Annotated[float, Field(ge=0.02, le=1)] = 0.3  # from the surface to the camera


class PointLight(PlacedLamp):
    type: Literal["point"] = "point"


class SpotLight(PlacedLamp):
    type: Literal["spot"] = "spot"
    target: Point
    cone: Annotated[float, Field(ge=1, le=170)] = 40
    softness: Share = 0.4


Light = Annotated[DirectionalLight | PointLight | SpotLight, Field(discriminator="type")]


class Environment(Part):
    image: Picture
    strength: Strength = 0.5
    rotation: Degrees = 0
    gloss: Share = 0


class LightStep(Part):
    mask: SurfaceMask | None = None


class Relight(LightStep):
    type: Literal["relight"] = "relight"
    lights: Annotated[tuple[Light, ...], Field(max_length=64)] = ()
    environment: Environment | None = None
    original: Strength = 1


class Exposure(LightStep):
    type: Literal["exposure"] = "exposure"
    stops: Annotated[float, Field(ge=-16, le=16)]


class LiftShadows(LightStep):
    type: Literal["lift_shadows"] = "lift_shadows"
    amount: Share = 0.5


class ReduceHighlights(LightStep):
    type: Literal["reduce_highlights"] = "reduce_highlights"
    amount: Share = 0.5


class Neutralize(LightStep):
    type: Literal["neutralize"] = "neutralize"
    amount: Share = 1


class Unlight(LightStep):
    type: Literal["unlight"] = "unlight"
    amount: Share = 1


class Recolor(Part):
    type: Literal["recolor"] = "recolor"
    mask: SurfaceMask
    color: Colour
    grain: Share = 0


class Retexture(Part):
    type: Literal["retexture"] = "retexture"
    mask: SurfaceMask
    texture: Picture
    size: Annotated[float, Field(ge=0.001, le=100)] = 0.25
    angle: Degrees = 0
    corners: Corners | None = None
    gloss: Share = 0


class Insert(Part):
    type: Literal["insert"] = "insert"
    image: Picture
    corners: Corners
    occluder: AnyMask | None = None
    opacity: Share = 1


AnyStep = (
    Recolor
    | Retexture
    | Insert
    | Relight
    | Exposure
    | LiftShadows
    | ReduceHighlights
    | Neutralize
    | Unlight
)
Step = Annotated[AnyStep, Field(discriminator="type")]
