"""Options come from a command's signature and docstring."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import tyro

Output = Annotated[Path, tyro.conf.arg(aliases=["-o"], metavar="DIR")]
STYLE = (tyro.conf.OmitArgPrefixes, tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)


def parse(command: Callable[..., Any], name: str, arguments: list[str]) -> Any:
    return tyro.cli(command, prog=f"unshade {name}", args=arguments, config=STYLE)
