"""Errors that are the input's fault, not the program's."""


class UnshadeError(Exception):
    """Something a user can mend. The message is one line that names the input and the cause."""


class NoPicture(UnshadeError):
    """A whole file that holds no one picture to take as the photo."""


def explain(error: UnshadeError | OSError) -> str:
    """One line for a user."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


def needs_extra(who: str, module: str | None, extra: str) -> UnshadeError:
    return UnshadeError(
        f"{who} needs {module}, from the {extra} extra: "
        f'run pip install ".[{extra}]" in the checkout'
    )
