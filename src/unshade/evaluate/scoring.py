"""Scores every photo of a labelled folder."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.core.progress import Bar
from unshade.datasets.sample import LAYERS, Sample
from unshade.evaluate.published import PUBLISHED
from unshade.evaluate.samples import Samples
from unshade.evaluate.suite import Predict, case_name
from unshade.io.sheet import panel, panel_size

SHEET_ROWS = 40


@dataclass
class Evaluation:
    protocol: str
    description: str
    images: dict[str, dict[str, float]] = field(default_factory=dict)  # by file name
    summary: dict[str, float] = field(default_factory=dict)
    panels: dict[str, dict[str, Array]] = field(default_factory=dict)  # by id, then by title


def evaluate(folder: Path, predict: Predict, protocol: str = "auto") -> Evaluation:
    suites = [Samples(folder, protocol), *(kind(folder) for kind in PUBLISHED)]
    if not (suite := next((suite for suite in suites if suite.images()), None)):
        raise UnshadeError(
            f"{folder}: no <id>_image.png or <id>_image.jpg files, "
            f"and not laid out as {', '.join(kind.name for kind in PUBLISHED)}"
        )
    result, by_measure = Evaluation(suite.name, suite.description), defaultdict(list)
    images = suite.images()
    shown = set(np.linspace(0, len(images) - 1, SHEET_ROWS).round().astype(int))
    for index, image in enumerate(Bar(images, unit="photo", disable=None, leave=False)):
        predicted = predict(image, suite.space)
        scores, sample = suite.score(image, predicted)
        for name, value in scores.items():
            by_measure[name].append(value)
        result.images[image.relative_to(folder).as_posix()] = scores
        if index in shown:
            result.panels[case_name(image).removesuffix("_image")] = _panels(sample, predicted)
    averages = {name: float(np.mean(values)) for name, values in by_measure.items()}
    result.summary = averages | suite.pooled()
    if not result.summary:
        raise UnshadeError(f"{folder}: nothing to score; no predicted layer has a label here")
    return result


def _panels(sample: Sample, predicted: dict[str, Array]) -> dict[str, Array]:
    size = panel_size(sample.image, longest=288)
    panels = {"photo": panel("image", sample.image, size)}
    for name in LAYERS:
        for title, layer in ((name, predicted.get(name)), (f"{name} label", getattr(sample, name))):
            if layer is not None:
                panels[title] = panel(name, layer, size)
    return panels
