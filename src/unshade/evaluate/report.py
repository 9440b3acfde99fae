"""An evaluation as a table, a JSON file and a picture sheet."""

import json
import textwrap
from pathlib import Path
from typing import Any

from unshade.evaluate.protocols import NORMALS_PROTOCOL
from unshade.evaluate.scoring import Evaluation
from unshade.io.atomic import atomic_path
from unshade.io.sheet import write_sheet

REPORT_VERSION = 1


def protocol_text(result: Evaluation) -> list[str]:
    normals = [name.startswith("normal") for name in result.summary]
    return [result.description] * (not all(normals)) + [NORMALS_PROTOCOL] * any(normals)


def table(result: Evaluation) -> str:
    lines = [f"{'measure':<22}{'value':>10}{'images':>8}"]
    for name, value in result.summary.items():
        digits = 3 if "within" in name else 2 if name.startswith("normal") else 5
        count = sum(name in scores for scores in result.images.values())
        lines.append(f"{name:<22}{value:>10.{digits}f}{count:>8}")
    notes = [textwrap.fill(text, 88) for text in protocol_text(result)]
    return "\n".join([*lines, "", f"Protocol: {result.protocol}", *notes])


def write_report(result: Evaluation, folder: Path, subject: dict[str, Any]) -> list[Path]:
    """`subject` says what was scored, and on which data."""
    scores, sheet = folder / "scores.json", folder / "sheet.jpg"
    protocol = {"name": result.protocol, "description": protocol_text(result)}
    report = {
        "version": REPORT_VERSION,
        **subject,
        "protocol": protocol,
        "summary": result.summary,
        "images": result.images,
    }
    with atomic_path(scores) as partial:
        partial.write_text(json.dumps(report, indent=2) + "\n")
    titles = list(dict.fromkeys(title for panels in result.panels.values() for title in panels))
    rows = [[panels.get(title) for title in titles] for panels in result.panels.values()]
    write_sheet(sheet, titles, rows, captions=list(result.panels))
    return [scores, sheet]
