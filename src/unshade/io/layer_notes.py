"""The JSON note in every layer file: format version, conventions, and what the photo came with."""

import base64
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, NamedTuple

from unshade.core.errors import UnshadeError, check_version
from unshade.core.origin import Origin

LAYERS_VERSION = 1
NOTE_KEY = "unshade"


class SaveOptions(NamedTuple):
    normals: Literal["opengl", "directx"] = "opengl"
    half: bool = False


def write_note(profile: bytes | None = None, origin: Origin | None = None, **details: Any) -> str:
    note = {
        "version": LAYERS_VERSION,
        "equation": "image = albedo * shading + residual, in linear light",
        "normals": "x right, y up, z towards the viewer",
        "profile": profile and base64.b64encode(profile).decode(),
        "origin": asdict(origin) if origin else {},
    }
    return json.dumps(note | details)


def read_note(text: str | bytes | None, path: Path) -> dict[str, Any]:
    try:
        note = json.loads(text or "")
        check_version(path, note["version"], LAYERS_VERSION)
        profile = note["profile"] and base64.b64decode(note["profile"])
        return note | {"profile": profile, "origin": Origin(**note["origin"])}
    except (ValueError, LookupError, TypeError) as error:
        raise UnshadeError(f"{path}: not a layer file written by Unshade") from error
