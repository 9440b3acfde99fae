"""`unshade eval`"""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import tyro

from unshade.cli.parsing import Reading, parse
from unshade.core.errors import UnshadeError


def evaluate(
    data: Annotated[Path, tyro.conf.arg(metavar="FOLDER")],
    /,
    reading: Reading,
    output: Annotated[Path | None, tyro.conf.arg(aliases=["-o"], metavar="DIR")] = None,
    predictions: Path | None = None,
    protocol: Literal["auto", "standard", "gallery", "mit"] = "auto",
    raw: bool = False,
) -> int:
    """Score a model, or saved predictions, on labelled photos.

    Args:
        data: A folder in the sample layout, or of IIW, SAW, ARAP, MIT Intrinsic or a DSINE set.
        output: The folder for scores.json and sheet.jpg. Without this: eval/<FOLDER's name>.
        predictions: Score the layers saved in this folder instead of running a model.
        protocol: For the sample layout. auto takes mit or gallery for a folder of that name, and
            standard otherwise.
        raw: Score the model's own output, as papers do, before it is fitted to the photo.
    """
    if predictions and (raw or reading != Reading()):
        raise UnshadeError("give --model and its options or --predictions, not both")
    from unshade.evaluate import report, scoring
    from unshade.evaluate.predictions import read_prediction, run_model

    if predictions:
        subject = {"predictions": str(predictions)}
        result = scoring.evaluate(
            data, lambda path, _: read_prediction(predictions, path), protocol
        )
    else:
        model = reading.choice().load()
        subject = {"model": model.name, "sha256": model.checksum()}
        subject["output"] = "raw" if raw else "fitted to the photo"
        predict = partial(run_model, model, raw=raw, override=reading.space())
        result = scoring.evaluate(data, predict, protocol)
    subject = {"data": str(data)} | subject
    print(*(f"{name}: {value}" for name, value in subject.items()), sep="\n")
    print(f"\n{report.table(result)}\n")
    folder = output or Path("eval", data.resolve().name)
    print(*report.write_report(result, folder, subject), sep="\n")
    return 0


def run(arguments: list[str]) -> int:
    return parse(evaluate, "eval", arguments)
