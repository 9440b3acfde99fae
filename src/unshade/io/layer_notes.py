"""The JSON note in every layer file: format version, conventions, and the photo's profile."""

import base64
import json
from pathlib import Path
from typing import Any

from unshade.core.errors import UnshadeError

LAYERS_VERSION = 1
NOTE_KEY = "unshade"


def write_note(profile: bytes | None = None, **details: Any) -> str:
    note = {
        "version": LAYERS_VERSION,
        "equation": "image = albedo * shading + residual, in linear Rec.709",
        "normals": "x right, y up, z towards the viewer",
        "profile": profile and base64.b64encode(profile).decode(),
    }
    return json.dumps(note | details)


def read_note(text: str | None, path: Path) -> dict[str, Any]:
    try:
        note = json.loads(text or "")
        if note["version"] > LAYERS_VERSION:
            raise UnshadeError(f"{path}: made by a newer Unshade; upgrade to read it")
        return note | {"profile": note["profile"] and base64.b64decode(note["profile"])}
    except (ValueError, LookupError, TypeError) as error:
        raise UnshadeError(f"{path}: not a layer file written by Unshade") from error
