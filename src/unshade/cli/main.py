"""Picks the command, and turns errors into one line and an exit status."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from unshade import __version__
from unshade.core.errors import UnshadeError, explain, needs_extra

# Name: the module in this package, what it does, and the extra that it needs.
COMMANDS = {
    "decompose": ("decompose", "split photos into albedo, shading and normals", None),
    "relight": ("relight", "add lights, or change the light that is there", None),
    "retexture": ("retexture", "give a surface a new texture or colour", None),
    "insert": ("insert", "place a poster or logo, lit by the scene", None),
    "select": ("select", "make a mask of the surface at a point", None),
    "edit": ("edit", "apply a recipe", None),
    "studio": ("studio", "edit in the browser", None),
    "eval": ("evaluate", "score a model, or saved predictions, on labelled photos", None),
    "synth": ("synth", "render scenes to train on", "synth"),
    "train": ("train", "train or fine-tune a model", "train"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(
        prog="unshade",
        description="Split a photo into albedo, coloured shading and surface normals.",
        epilog="Run `unshade COMMAND --help` for a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"unshade {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, summary, _) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name in any script must be printable
        sys.stdout.reconfigure(errors="backslashreplace")
    name = parser.parse_args(arguments[:1]).command
    module, _, extra = COMMANDS[name]
    try:
        return import_module(f"unshade.cli.{module}").run(arguments[1:])
    except (UnshadeError, OSError) as error:
        report(explain(error))
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        report(explain(needs_extra(name, error.name, extra)))
    except KeyboardInterrupt:
        return 130
    return 1


def report(problem: str) -> None:
    print(f"unshade: {problem}", file=sys.stderr)
