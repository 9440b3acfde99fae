"""`unshade relight`"""

from pathlib import Path
from typing import Annotated, Any

import tyro

from unshade.cli.editing import Clips, EditInput, EditOutput, SaveRecipe, Subject
from unshade.cli.parsing import Reading, needs, numbers, parse
from unshade.core.errors import UnshadeError

Repeated = tyro.conf.UseAppendAction[tuple[str, ...]]
STRENGTH = 0.5


def relight(
    photo: EditInput,
    /,
    output: EditOutput,
    reading: Reading,
    clips: Clips,
    light: Annotated[Repeated, tyro.conf.arg(metavar="X,Y,Z")] = (),
    point: Annotated[Repeated, tyro.conf.arg(metavar="X,Y")] = (),
    spot: Annotated[Repeated, tyro.conf.arg(metavar="X,Y,TO_X,TO_Y")] = (),
    environment: Path | None = None,
    rotation: float = 0,
    color: Annotated[str | None, tyro.conf.arg(metavar="HEX")] = None,
    kelvin: float | None = None,
    strength: float = STRENGTH,
    softness: float | None = None,
    gloss: float = 0,
    original: float = 1,
    exposure: float = 0,
    lift_shadows: float = 0,
    reduce_highlights: float = 0,
    neutralize: float = 0,
    unlight: float = 0,
    mask: Path | None = None,
    save_recipe: SaveRecipe = None,
) -> int:
    """Add lights, or change the light that is there. For lights that differ, write a recipe.

    Args:
        light: A distant light, by the direction towards it: x right, y up, z to the viewer.
        point: A lamp in front of this pixel.
        spot: A spotlight in front of one pixel, aimed at another.
        environment: A latitude-longitude map to light the scene with.
        rotation: Degrees to turn that map to the right.
        color: The lights' sRGB colour.
        kelvin: Or their temperature; 6500 is white.
        strength: At 1, a light alone shows a surface that faces it at its albedo.
        softness: From 0 to 1: how far the lights wrap round.
        gloss: From 0 to 1: the highlights that they make.
        original: How much of the photo's own light stays; 0 replaces it.
        exposure: Stops. Going down brings clipped areas back.
        lift_shadows: From 0 to 1.
        reduce_highlights: From 0 to 1.
        neutralize: From 0 to 1: take the colour out of the light, pixel by pixel.
        unlight: From 0 to 1: remove the lighting, leaving the albedo.
        mask: Change only what is white in this image.
    """
    lamps = "--light, --point or --spot"
    if not (light or point or spot):
        needs(lamps, color=color, kelvin=kelvin is not None, softness=softness is not None)
        if not environment:
            needs(f"--environment, {lamps}", strength=strength != STRENGTH, gloss=gloss)
    if not environment:
        needs("--environment", rotation=rotation)
    from unshade import edit

    amounts = {
        "--unlight": (edit.Unlight, unlight),
        "--neutralize": (edit.Neutralize, neutralize),
        "--reduce-highlights": (edit.ReduceHighlights, reduce_highlights),
        "--lift-shadows": (edit.LiftShadows, lift_shadows),
    }
    for option, (_, amount) in amounts.items():
        if not 0 <= amount <= 1:
            raise UnshadeError(f"{option}: should be from 0 to 1, not {amount:g}")
    subject = Subject(photo, reading, clips, output, (environment, mask), save_recipe)
    lamp: dict[str, Any] = {"color": color, "kelvin": kelvin, "strength": strength, "gloss": gloss}
    lamp |= {} if softness is None else {"softness": softness}
    lights: list[Any] = [
        edit.DirectionalLight(direction=numbers(text, "--light", "X,Y,Z"), **lamp) for text in light
    ]
    lights += [
        edit.PointLight(position=subject.points(t, "--point", "X,Y")[0], **lamp) for t in point
    ]
    for text in spot:
        position, target = subject.points(text, "--spot", "X,Y,TO_X,TO_Y")
        lights.append(edit.SpotLight(position=position, target=target, **lamp))
    sky = environment and edit.Environment(
        image=environment, strength=strength, rotation=rotation, gloss=gloss
    )
    within = mask and edit.Relight(mask=mask).mask  # read once
    steps: list[Any] = [
        step(amount=amount, mask=within) for step, amount in amounts.values() if amount
    ]
    if lights or sky or original != 1:
        steps.append(edit.Relight(lights=lights, environment=sky, original=original, mask=within))
    if exposure:
        steps.append(edit.Exposure(stops=exposure, mask=within))
    return subject.finish(edit.Recipe(steps=steps))


def run(arguments: list[str]) -> int:
    return parse(relight, "relight", arguments)
