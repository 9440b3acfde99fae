"""Names each photo's outputs, so that no two photos share one and none replaces a photo."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from unshade.batch.finding import Found, telling_parts
from unshade.io.layer_files import SHEET_ENDING, saved_paths
from unshade.io.layer_notes import SaveOptions
from unshade.io.spaces import Space


class Settings(NamedTuple):
    """Everything but the model that decides what a photo's files hold."""

    suffix: str = ".png"
    options: SaveOptions = SaveOptions()
    space: Space | None = None


@dataclass(frozen=True)
class Job:
    photo: Path
    target: Path  # the name to save under
    settings: Settings

    @property
    def sheet(self) -> Path | None:
        pictures = self.settings.suffix in (".png", ".tiff")
        return self.target.with_name(self.target.stem + SHEET_ENDING) if pictures else None

    @property
    def outputs(self) -> list[Path]:
        layers = saved_paths(self.target, self.settings.options)
        return [*layers, self.sheet] if self.sheet else layers


def plan(found: Sequence[Found], folder: Path, settings: Settings) -> list[Job]:
    stems = Counter(_folded(home / photo.stem) for photo, home in found)
    namesakes = defaultdict(list)
    for photo, home in found:
        namesakes[_folded(home / photo.name)].append(photo)
    apart: dict[Path, Path] = {}
    for photos in namesakes.values():
        parents = [Path(os.path.abspath(photo)).parent for photo in photos]
        apart |= zip(photos, telling_parts(parents), strict=True)

    taken = occupied(photo for photo, _ in found)
    jobs = []
    for photo, home in found:
        for name in _names(photo, alone=stems[_folded(home / photo.stem)] == 1):
            job = Job(photo, folder / home / apart[photo] / (name + settings.suffix), settings)
            if taken.isdisjoint(wanted := [identity(output) for output in job.outputs]):
                taken.update(wanted)
                jobs.append(job)
                break
    return jobs


def _names(photo: Path, alone: bool) -> Iterator[str]:
    if alone:
        yield photo.stem
    yield photo.name
    yield from (f"{photo.name}-{number}" for number in count(2))


def occupied(inputs: Iterable[Path]) -> set[str]:
    """The `identity` of each input, and of the file that it links to."""
    return {entry for path in inputs for entry in (identity(path), _folded(os.path.realpath(path)))}


def identity(path: Path) -> str:
    """The directory entry that writing to `path` would replace."""
    return _folded(Path(os.path.realpath(path.parent), path.name))


def _folded(path: Path | str) -> str:
    """Letter case and the spelling of accents do not tell files apart on every disk."""
    return unicodedata.normalize("NFC", str(path)).casefold()
