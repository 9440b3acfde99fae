"""Options come from a command's signature and docstring."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tyro

from unshade.core.errors import UnshadeError
from unshade.models.options import ModelOptions
from unshade.sequence.cameras import CameraKind

if TYPE_CHECKING:
    from unshade.io.spaces import Space
    from unshade.models.registry import Choice

Output = Annotated[Path, tyro.conf.arg(aliases=["-o"], metavar="DIR")]
OutputFile = Annotated[Path, tyro.conf.arg(aliases=["-o"], metavar="FILE")]
Camera = Annotated[
    CameraKind,
    tyro.conf.arg(
        help="fixed: frames share one albedo. moving: layers are steadied and edits are tracked. "
        "separate: each frame stands alone."
    ),
]
STYLE = (tyro.conf.OmitArgPrefixes, tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)


@dataclass(frozen=True)
class Reading:
    """How a photo becomes layers."""

    model: str = "joint"
    """joint, niid, diffusion, diffusion-small, marigold, or a folder from `unshade train`."""
    linear: bool = False
    """Take the photo as linear Rec.709, whatever its file says."""
    colorspace: Annotated[str | None, tyro.conf.arg(metavar="NAME")] = None
    """Take it in this space instead: srgb, display-p3, adobe-rgb, prophoto, pq, hlg, an ICC file,
    or a name from the ACES studio config, such as ACEScg."""

    sampling: ModelOptions = field(default_factory=ModelOptions)

    def choice(self) -> Choice:
        from unshade.models.registry import Choice

        return Choice(self.model, self.sampling)

    def space(self) -> Space | None:
        from unshade.io.photo import chosen_space

        return chosen_space(self.linear, self.colorspace)


def numbers(text: str, option: str, form: str) -> list[float]:
    """Numbers between commas, as many as `form`, such as X,Y, has."""
    try:
        values = [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        values = []
    if len(values) != form.count(",") + 1 or not all(map(math.isfinite, values)):
        raise UnshadeError(f"{option}: {text!r} is not {form}")
    return values


def needs(missing: str, **given: object) -> None:
    """Refuses the first of these options that was given, which would do nothing."""
    for name, value in given.items():
        if value:
            raise UnshadeError(f"--{name} needs {missing}")


def parse(command: Callable[..., Any], name: str, arguments: list[str]) -> Any:
    return tyro.cli(command, prog=f"unshade {name}", args=arguments, config=STYLE)
