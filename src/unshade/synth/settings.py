"""What `unshade synth` renders. Importing this starts no renderer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from unshade.core.errors import UnshadeError


@dataclass(frozen=True)
class SynthSettings:
    assets: tuple[Path, ...] = ()
    """Folders searched for models (.sh3f, .glb, .gltf, .obj), environment maps (.hdr, .exr) and
    base colours with normal maps."""
    scenes: int = 100
    """How many scenes to build. Raise it later to add to the same folder."""
    views: int = 5
    """Views of each scene."""
    moving: Literal["camera", "light"] | None = None
    """Make each scene's views the frames of a shot, in which this moves."""
    kinds: tuple[str, ...] = (
        *("room", "room", "hall", "room", "still-life", "room", "room", "portrait"),
        *("room", "room", "hall", "room", "still-life", "room", "street", "landscape"),
    )
    """Scene kinds, taken in turn; name one twice to get twice as many."""
    size: tuple[int, int] = (384, 288)
    """Width and height in pixels."""
    samples: int = 8
    """Paths per pixel: 4, 8, 16, 32 or 64."""
    seed: int = 0
    """The same seed, settings and assets give the same views."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where paths are traced and denoised."""
    workers: int | None = None
    """Processes that build and render scenes. Without this: one, or one per core with cuda."""

    def __post_init__(self) -> None:
        if self.samples not in (4, 8, 16, 32, 64):
            raise UnshadeError(f"samples must be 4, 8, 16, 32 or 64, not {self.samples}")
        if min(self.scenes, self.views) < 1 or self.seed < 0 or not self.kinds:
            raise UnshadeError(
                "scenes and views must be at least 1, seed at least 0, and kinds not empty"
            )
        if self.workers is not None and self.workers < 1:
            raise UnshadeError(f"workers must be at least 1, not {self.workers}")
        if not all(16 <= side <= 2048 for side in self.size):
            raise UnshadeError(f"each side of size must be from 16 to 2048, not {self.size}")
