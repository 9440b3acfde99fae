"""Writes that either finish or leave the old files in place."""

import hashlib
import os
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_paths(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Hidden siblings to write to. Once all are whole, they replace the paths."""
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    partials = [path.with_name(f"{_prefix(path)}-{uuid.uuid4().hex[:8]}.partial") for path in paths]
    try:
        yield partials
        for partial in partials:
            with partial.open("r+b") as file:  # or a power cut could leave an empty file
                os.fsync(file.fileno())
        for partial, path in zip(partials, paths, strict=True):
            os.replace(partial, path)
    except OSError as error:  # name the file that was asked for
        name = dict(zip(map(str, partials), paths, strict=True)).get(error.filename, paths[0])
        raise OSError(error.errno, error.strerror or str(error), str(name)) from error
    finally:
        for partial in partials:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    with atomic_paths([path]) as (partial,):
        yield partial


def remove_leftovers(paths: Iterable[Path]) -> None:
    """Delete what killed writers of these paths left behind."""
    prefixes = defaultdict(set)
    for path in paths:
        prefixes[path.parent].add(_prefix(path))
    for folder, wanted in prefixes.items():
        for partial in folder.glob(".*-*.partial"):
            if partial.name.partition("-")[0] in wanted:
                partial.unlink(missing_ok=True)


def _prefix(path: Path) -> str:  # short, because the name itself may be as long as a name can be
    return "." + hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]
