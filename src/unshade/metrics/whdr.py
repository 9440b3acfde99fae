"""The weighted human disagreement rate of Intrinsic Images in the Wild (Bell et al., 2014)."""

from typing import Any

import numpy as np

from unshade.core.arrays import Array


def whdr(albedo: Array, judgements: dict[str, Any], delta: float) -> dict[str, float]:
    """Over all answers, the "equal" ones and the rest. A kind that has no weight is left out."""
    height, width = albedo.shape[:2]
    lightness = {
        point["id"]: max(
            float(
                albedo[
                    min(int(point["y"] * height), height - 1),
                    min(int(point["x"] * width), width - 1),
                ].mean()
            ),
            1e-10,
        )
        for point in judgements["intrinsic_points"]
        if point["opaque"]
    }
    totals = {name: np.zeros(2) for name in ("whdr", "whdr_eq", "whdr_ineq")}
    for pair in judgements["intrinsic_comparisons"]:
        first, second = lightness.get(pair["point1"]), lightness.get(pair["point2"])
        answer, weight = pair["darker"], pair["darker_score"] or 0
        if first and second and answer in ("1", "2", "E") and weight > 0:
            ours = "1" if second / first > 1 + delta else "2" if first / second > 1 + delta else "E"
            for name in ("whdr", "whdr_eq" if answer == "E" else "whdr_ineq"):
                totals[name] += weight * (ours != answer), weight
    return {name: float(wrong / weight) for name, (wrong, weight) in totals.items() if weight}
