"""What the default model should reach on two cores."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from timing import print_row, rounded

from suite.bench import table


class Target(NamedTuple):
    what: str
    side: Literal["at most", "at least"]
    limit: float
    unit: str

    def is_met(self, figure: float) -> bool:
        return figure <= self.limit if self.side == "at most" else figure >= self.limit


FLAT = "at most", 1.05, "times the short run's"
TARGETS = {
    "marigold": Target(
        "Speed at 512 x 384, arrays in and out", "at least", 100, "times Marigold's"
    ),
    "warm": Target("1024 x 768, file to layers, warm", "at most", 0.5, "s"),
    "cold": Target("The same from a cold command, with files written", "at most", 1.5, "s"),
    "help": Target("`unshade --help`", "at most", 0.2, "s"),
    "large": Target("24 MP, layers in memory", "at most", 4, "s"),
    "large peak": Target("Its peak memory", "at most", 3, "GiB"),
    "exr": Target("24 MP, written as EXR by the command", "at most", 15, "s"),
    "exr peak": Target("Its peak memory", "at most", 3, "GiB"),
    "edit": Target("The slowest 24 MP edit, from layers in memory", "at most", 3, "s"),
    "folder": Target("A folder of 2 MP photos", "at least", 1, "a second"),
    "folder growth": Target("Memory over 1,000 photos, sized as under Memory", *FLAT),
    "paper": Target(
        "The paper's model, scaled up from its parts", "at least", 2, "times the reference's speed"
    ),
    "fixed": Target("720p frames, fixed camera", "at least", 2, "a second"),
    "moving": Target("720p frames, moving camera", "at least", 2, "a second"),
    "fixed growth": Target("Memory over 1,000 frames, fixed, sized as under Memory", *FLAT),
    "moving growth": Target("The same, moving", *FLAT),
}


def report(figures: Mapping[str, float], judged: bool) -> None:
    note = "For two cores." if judged else "Not judged: this plan's sizes are not the targets'."
    table("Targets", note, "Measure", "Target", "Measured", "Result")
    for name, target in TARGETS.items():
        cells = "-", "not run"
        if (figure := figures.get(name)) is not None:
            result = "met" if target.is_met(figure) else "**missed**"
            cells = rounded(figure), result if judged else "not judged"
        print_row(target.what, f"{target.side} {target.limit} {target.unit}", *cells)
