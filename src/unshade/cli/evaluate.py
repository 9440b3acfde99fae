"""`unshade eval`"""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import tyro

from unshade.cli.parsing import parse
from unshade.core.errors import UnshadeError


def evaluate(
    data: Annotated[Path, tyro.conf.arg(metavar="FOLDER")],
    /,
    output: Annotated[Path | None, tyro.conf.arg(aliases=["-o"], metavar="DIR")] = None,
    model: str | None = None,
    predictions: Path | None = None,
    protocol: Literal["auto", "standard", "gallery", "mit"] = "auto",
) -> int:
    """Score a model, or saved predictions, on labelled photos.

    Args:
        data: A folder in the sample layout.
        output: The folder for scores.json and sheet.jpg. Without this: eval/<FOLDER's name>.
        model: joint, which is the default, or a folder written by `unshade train`.
        predictions: Score the layers saved in this folder instead of running a model.
        protocol: auto takes mit or gallery for a folder of that name, and standard otherwise.
    """
    if model and predictions:
        raise UnshadeError("give --model or --predictions, not both")
    from unshade.evaluate import report, scoring
    from unshade.evaluate.predictions import layers_of, read_prediction
    from unshade.models.registry import load_model
    from unshade.pipeline import decompose

    if predictions:
        subject = {"predictions": str(predictions)}
        result = scoring.evaluate(data, partial(read_prediction, predictions), protocol)
    else:
        loaded = load_model(model or "joint")
        subject = {"model": loaded.name, "sha256": loaded.checksum()}
        result = scoring.evaluate(data, lambda image: layers_of(decompose(image, loaded)), protocol)
    subject = {"data": str(data)} | subject
    print(
        *(f"{name}: {value}" for name, value in subject.items()),
        "",
        report.table(result),
        "",
        sep="\n",
    )
    print(
        *report.write_report(result, output or Path("eval", data.resolve().name), subject), sep="\n"
    )
    return 0


def run(arguments: list[str]) -> int:
    return parse(evaluate, "eval", arguments)
