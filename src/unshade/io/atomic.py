"""Writes that either finish or leave the old file in place."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A hidden sibling to write to, with the same suffix; it replaces `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        with partial.open("r+b") as file:  # or a power cut could leave the name on an empty file
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:  # name the file that was asked for
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
