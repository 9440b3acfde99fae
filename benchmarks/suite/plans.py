"""How much a run measures."""

from typing import NamedTuple


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width} x {self.height}"

    @property
    def megapixels(self) -> str:
        return f"{self.width * self.height / 1e6:.{2 if self.width > 2000 else 1}g} MP"


class Plan(NamedTuple):
    small: Size = Size(640, 480)
    medium: Size = Size(1728, 1152)
    large: Size = Size(6000, 4000)
    screen: Size = Size(1024, 768)
    peers: Size = Size(512, 384)  # in multiples of 64, so that no peer pads it
    frame: Size = Size(1280, 720)
    repeats: int = 5  # of the short commands that have a target
    photos: int = 16
    frames: int = 48
    lengths: tuple[int, int] = (100, 1000)  # of the memory checks
    drag_seconds: float = 3
    scenes: int = 2
    steps: int = 8
    narrow: bool = False  # networks that only prove the wiring
    complete: bool = False

    @property
    def sizes(self) -> list[Size]:
        return sorted({self.small, self.medium, self.large})


TINY = Size(128, 96)
PLANS = {
    "quick": Plan(
        small=TINY,
        medium=TINY,
        large=TINY,
        screen=TINY,
        peers=Size(64, 64),
        frame=TINY,
        repeats=1,
        photos=2,
        frames=6,
        lengths=(2, 4),
        drag_seconds=0.5,
        scenes=1,
        steps=1,
        narrow=True,
    ),
    "usual": Plan(),
    "complete": Plan(photos=100, frames=100, scenes=8, steps=40, complete=True),
}
