"""What a photo's file said about it, kept so that exports can say it again."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Origin:
    scene_referred: bool = False  # light at any scale, not a picture whose white is 1
    white: float = 1  # what counts as white; not 1 only for light far from the usual scale
    premultiplied: bool = False
    deep: bool = False  # more than 8 bits a channel
    to_rec709: list[list[float]] | None = None  # [3, 3] from a linear plate's own primaries
    windows: list[int] | None = None  # an EXR's data x, y; then its display x, y, width, height
    tags: dict[str, Any] = field(default_factory=dict)  # under OpenImageIO's names; no location
