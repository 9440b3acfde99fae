"""`unshade studio`"""

from pathlib import Path
from typing import Annotated

import tyro

from unshade.cli.parsing import Reading, parse


def studio(
    photo: Annotated[Path | None, tyro.conf.arg(metavar="PHOTO")] = None,
    /,
    *,
    reading: Reading,
    port: int | None = None,
    no_browser: bool = False,
) -> int:
    """Edit in the browser. The studio serves this computer only.

    Args:
        photo: A photo or a saved layer file to start with.
        port: Without this, any free port is taken.
        no_browser: Only print the address.
    """
    from unshade.studio.server import serve

    space = reading.space()
    serve(photo, reading.choice(), space, port or 0, open_browser=not no_browser)
    return 0


def run(arguments: list[str]) -> int:
    return parse(studio, "studio", arguments)
