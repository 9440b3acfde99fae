"""Errors that are the input's fault, not the program's."""

import shlex
from collections.abc import Mapping
from typing import Any


class UnshadeError(Exception):
    """Something a user can mend. The message is one line that names the input and the cause."""


class NoPicture(UnshadeError):
    """A whole file that holds no one picture to take as the photo."""


def explain(error: UnshadeError | OSError) -> str:
    """One line for a user."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


def check_version(file: object, found: int, newest: int) -> None:
    if found > newest:
        raise UnshadeError(f"{file}: made by a newer Unshade; upgrade to read it")


def other_settings(folder: object, earlier: Mapping[str, Any]) -> UnshadeError:
    """For a folder that was begun with those settings, which are spelt out to be pasted."""

    def words(name: str, value: Any) -> list[str]:
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            return [f"--{flag}" if value else f"--no-{flag}"]
        return [f"--{flag}", *map(str, value if isinstance(value, list) else [value])]

    flags = shlex.join(word for pair in earlier.items() for word in words(*pair))
    return UnshadeError(f"{folder} was begun with {flags}; give that, or another folder")


def needs_extra(who: str, module: str | None, extra: str) -> UnshadeError:
    return UnshadeError(
        f"{who} needs {module}, from the {extra} extra: "
        f'run pip install ".[{extra}]" in the checkout'
    )
