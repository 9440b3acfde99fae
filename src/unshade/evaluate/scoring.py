"""Scores every photo of a folder in the sample layout."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from unshade.core.arrays import Array
from unshade.core.errors import UnshadeError
from unshade.core.resample import resize
from unshade.datasets.folders import image_files, read_sample, sample_id
from unshade.datasets.sample import LAYERS, Sample
from unshade.evaluate.protocols import PROTOCOLS
from unshade.io.sheet import panel, panel_size
from unshade.metrics.normals import AnglePool, angles

SHEET_ROWS = 40


@dataclass
class Evaluation:
    protocol: str
    images: dict[str, dict[str, float]] = field(default_factory=dict)  # by file name
    summary: dict[str, float] = field(default_factory=dict)
    panels: dict[str, dict[str, Array]] = field(default_factory=dict)  # by id, then by title


def evaluate(
    folder: Path, predict: Callable[[Path], dict[str, Array]], protocol: str = "auto"
) -> Evaluation:
    """`predict` gives any of a photo's linear `albedo`, `shading` and `normals`."""
    images = image_files(folder)
    if not images:
        raise UnshadeError(f"{folder}: no <id>_image.png or <id>_image.jpg files")
    if protocol == "auto":
        protocol = folder.resolve().name if folder.resolve().name in PROTOCOLS else "standard"
    result, pooled, by_measure = Evaluation(protocol), AnglePool(), defaultdict(list)
    shown = set(np.linspace(0, len(images) - 1, SHEET_ROWS).round().astype(int))
    for index, image in enumerate(tqdm(images, unit="photo", disable=None, leave=False)):
        sample, predicted = read_sample(image), predict(image)
        size = sample.image.shape[:2]
        mask = np.ones(size, np.float32) if sample.mask is None else sample.mask
        colours = {
            name: resize(layer, *size) for name, layer in predicted.items() if name != "normals"
        }
        scores = PROTOCOLS[protocol].score(colours, sample, np.repeat(mask[..., None], 3, axis=2))
        for name, value in scores.items():
            by_measure[name].append(value)
        if "normals" in predicted and sample.normals is not None:
            labelled = sample.normals.any(axis=2) & (resize(mask, *sample.normals.shape[:2]) > 0)
            errors = angles(
                resize(predicted["normals"], *labelled.shape)[labelled], sample.normals[labelled]
            )
            own = AnglePool()
            for pool in (own, pooled):
                pool.add(errors)
            scores |= own.summary()
        result.images[image.name] = scores
        if index in shown:
            result.panels[sample_id(image)] = _panels(sample, predicted)
    result.summary = {
        name: float(np.mean(values)) for name, values in by_measure.items()
    } | pooled.summary()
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
