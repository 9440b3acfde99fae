"""Frame numbers in file names, and the patterns that stand for them."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from unshade.core.errors import UnshadeError

VIDEO_SUFFIXES = {
    *(".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"),
    *(".mxf", ".ogv", ".webm", ".wmv"),
}
_PATTERN = re.compile(r"(.*)(%0?\d?d|(?<!#)#+|\$F\d?)(.*)", re.DOTALL)
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)", re.DOTALL | re.ASCII)
MOST_GAPS = 5  # that a notice spells out


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def is_pattern(path: Path) -> bool:
    """`%04d`, `####` or `$F4` stands in the name, and no file has that very name."""
    return bool(path.suffix and _PATTERN.fullmatch(path.name)) and not path.exists()


def is_clip(path: Path) -> bool:
    return path.is_dir() or is_video(path) or is_pattern(path)


def numbered(pattern: Path, number: int) -> Path:
    before, digits, after = _parts(pattern)
    return pattern.with_name(f"{before}{number:0{digits}d}{after}")


def matching(pattern: Path) -> dict[int, Path]:
    """The files of a pattern by number, in order. Its padding is the least that a name has."""
    before, digits, after = _parts(pattern)
    name = re.compile(f"{re.escape(before)}([0-9]{{{digits},}}){re.escape(after)}")
    found: dict[int, Path] = {}
    for path in sorted(pattern.parent.iterdir()):
        if match := name.fullmatch(path.name):
            _add(found, int(match[1]), path)
    if not found:
        raise UnshadeError(f"{pattern}: matches no files")
    return dict(sorted(found.items()))


def one_series(files: Sequence[Path]) -> dict[int, Path] | None:
    """The files by number, in order, if their names differ in nothing but their last number."""
    matches = [_NUMBERED.fullmatch(path.stem) for path in files]
    kinds = {
        m and (m[1], m[3], path.suffix.lower()) for m, path in zip(matches, files, strict=True)
    }
    numbers = [int(match[2]) for match in matches if match]
    if len(kinds) != 1 or len(set(numbers)) != len(files):
        return None
    return dict(sorted(zip(numbers, files, strict=True)))


def natural_order(path: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def gaps(numbers: Sequence[int]) -> str:
    """The missing numbers, such as "4, 9-11"."""
    runs = [(a + 1, b - 1) for a, b in pairwise(numbers) if b > a + 1]
    spelt = [str(low) if low == high else f"{low}-{high}" for low, high in runs[:MOST_GAPS]]
    return ", ".join(spelt) + (" and more" if len(runs) > MOST_GAPS else "")


def _parts(pattern: Path) -> tuple[str, int, str]:
    match = _PATTERN.fullmatch(pattern.name)
    assert match
    before, token, after = match.groups()
    return before, len(token) if "#" in token else int(token.strip("%d$F") or 1), after


def _add(found: dict[int, Path], number: int, path: Path) -> None:
    if number in found:
        raise UnshadeError(f"{found[number]} and {path.name} are both frame {number}")
    found[number] = path
