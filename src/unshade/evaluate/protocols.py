"""How albedo and shading are compared with each kind of label."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from unshade.core.arrays import Array
from unshade.datasets.sample import Sample
from unshade.metrics.scale_invariant import grosse_lmse, lmse, mse

NORMALS_PROTOCOL = (
    "Normals: angles in degrees at the labels' size, pooled over the labelled pixels of all images."
)
_WINDOWS = (
    "Albedo and shading: linear RGB at the labels' size, averaged over images. MSE allows one "
    "gain per image; LMSE one per window (a tenth of the longer side, half overlapping). The "
    "shading label is scaled so that its 95th percentile is 0.85, and scored where it is then "
    "below 2 and where {} is below 0.99."
)


@dataclass(frozen=True)
class Protocol:
    description: str
    # From predicted layers at the sample's size, the sample, and its mask [H, W, 3].
    score: Callable[[dict[str, Array], Sample, Array], dict[str, float]]


def _windowed(
    predicted: dict[str, Array], sample: Sample, mask: Array, clipped_source: str
) -> dict[str, float]:
    scores: dict[str, float] = {}
    if "albedo" in predicted and sample.albedo is not None:
        albedo = predicted["albedo"], sample.albedo, mask
        unaligned = float((mask * (albedo[0] - albedo[1]) ** 2).sum() / max(mask.sum(), 1e-6))
        scores |= {
            "albedo_mse": mse(*albedo),
            "albedo_lmse": lmse(*albedo),
            "albedo_mse_no_gain": unaligned,
        }
    if "shading" in predicted and sample.shading is not None:
        # Without these limits, a few sun patches would decide the figure.
        lit = mask * (getattr(sample, clipped_source).max(axis=2, keepdims=True) < 0.99)
        if lit.any():
            truth = sample.shading * 0.85 / max(np.percentile(sample.shading[lit > 0], 95), 1e-6)
            shading = predicted["shading"], truth, lit * (truth.max(axis=2, keepdims=True) < 2)
            scores |= {"shading_mse": mse(*shading), "shading_lmse": lmse(*shading)}
    return scores


def _grosse(predicted: dict[str, Array], sample: Sample, mask: Array) -> dict[str, float]:
    truths = {name: getattr(sample, name) for name in ("albedo", "shading")}
    if any(truth is None or name not in predicted for name, truth in truths.items()):
        return {}
    return {
        "grosse_lmse": sum(
            grosse_lmse(predicted[name], truth, mask) for name, truth in truths.items()
        )
        / 2
    }


PROTOCOLS = {
    "standard": Protocol(_WINDOWS.format("the photo"), partial(_windowed, clipped_source="image")),
    "gallery": Protocol(
        "The labels are another model's published pictures, not ground truth. "
        + _WINDOWS.format("its stored value"),
        partial(_windowed, clipped_source="shading"),
    ),
    "mit": Protocol(
        "Grosse's LMSE: linear grey, one gain per 20-pixel window at stride 10, relative to the "
        "truth's energy; the mean of albedo and shading, averaged over images.",
        _grosse,
    ),
}
