"""A folder of frames, a pattern or a video, behind one interface."""

import os
from collections.abc import Collection, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from unshade.batch.finding import photos_in
from unshade.batch.journal import digest
from unshade.core.errors import UnshadeError, needs_extra
from unshade.io.photo import Photo, read_photo
from unshade.io.spaces import Space
from unshade.sequence import names


class Frame(NamedTuple):
    number: int
    path: Path  # for a video, a name beside it that no file need have


class Clip(Protocol):
    path: Path
    space: Space | None
    frames: Sequence[Frame]

    def read(self, indices: Collection[int]) -> Iterator[tuple[int, Photo | UnshadeError]]:
        """Those frames in order, one at a time."""
        ...

    def digests(self) -> list[str]:
        """For each frame, something that changes when it does."""
        ...


class Files:
    def __init__(self, path: Path, files: dict[int, Path], space: Space | None) -> None:
        self.path, self.space = path, space
        self.frames: Sequence[Frame] = [Frame(*item) for item in files.items()]

    def read(self, indices: Collection[int]) -> Iterator[tuple[int, Photo | UnshadeError]]:
        for index in sorted(indices):
            try:
                yield index, read_photo(self.frames[index].path, self.space)
            except UnshadeError as error:
                yield index, error

    def digests(self) -> list[str]:
        return [digest(path) if os.access(path, os.R_OK) else "" for _, path in self.frames]


class Video:
    def __init__(self, path: Path, space: Space | None) -> None:
        self.path, self.space = path, space
        self.stamps, self.coding = with_pyav("video", path).survey(path)
        self.name_frames(path.stem)

    def name_frames(self, stem: str) -> None:
        digits = max(4, len(str(len(self.stamps))))
        suffix = ".exr" if self.coding.is_hdr else ".png"
        self.frames: Sequence[Frame] = [
            Frame(number, self.path.with_name(f"{stem}.{number:0{digits}d}{suffix}"))
            for number in range(1, len(self.stamps) + 1)
        ]

    def read(self, indices: Collection[int]) -> Iterator[tuple[int, Photo | UnshadeError]]:
        wanted = set(indices)
        frames = with_pyav("video", self.path).read_frames(self.path, wanted, self.space)
        for _, frame in zip(wanted, frames, strict=False):  # stops at the last one wanted
            yield frame

    def digests(self) -> list[str]:
        return [digest(self.path)] * len(self.frames)


def with_pyav(module: str, path: Path) -> Any:
    try:
        return import_module(f"unshade.io.{module}")
    except ModuleNotFoundError as error:
        raise needs_extra(f"{path}: video", error.name, "video") from error


def open_clip(path: Path, space: Space | None = None) -> Clip:
    if names.is_video(path):
        return Video(path, space)
    if names.is_pattern(path):
        return Files(path, names.matching(path), space)
    if not path.is_dir():
        raise UnshadeError(
            f"{path}: not a folder of frames, a pattern such as a.####.png, or a video"
        )
    if not (files := photos_in(path)):
        raise UnshadeError(f"{path}: holds no frames")
    return folder_clip(path, files, space)


def folder_clip(folder: Path, files: Sequence[Path], space: Space | None) -> Clip:
    ordered = dict(enumerate(sorted(files, key=names.natural_order), 1))
    return Files(folder, names.one_series(files) or ordered, space)
