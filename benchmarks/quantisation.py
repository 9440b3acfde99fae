"""Scores a quantised ONNX model beside the float32 torch network that it was exported from.

python benchmarks/quantisation.py FOLDER... [--run RUN]
"""

from functools import partial
from pathlib import Path

import torch
import tyro

from unshade.core.arrays import Array
from unshade.evaluate.predictions import run_model
from unshade.evaluate.scoring import evaluate
from unshade.models.base import Model, Prediction
from unshade.models.joint import ONNX_NAME, JointModel
from unshade.models.options import PACKAGED
from unshade.train import joint_weights
from unshade.train.joint_export import LinearLayers

MEASURES = (
    "albedo_mse",
    "albedo_lmse",
    "shading_mse",
    "shading_lmse",
    "grosse_lmse",
    "normal_mean",
)


class TorchOriginal(JointModel):
    def __init__(self, onnx: Path, tensors: Path) -> None:
        super().__init__(onnx)
        self.network = LinearLayers(joint_weights.load(tensors).network)

    @torch.no_grad()
    def _run(self, image: Array) -> Prediction:
        return Prediction(*(x.contiguous().numpy() for x in self.network(torch.from_numpy(image))))


def scores(folder: Path, model: Model) -> dict[str, float]:
    return evaluate(folder, partial(run_model, model)).summary


def main(folders: tuple[Path, ...], /, run: Path | None = None) -> None:
    """Prints a Markdown table. Without --run, it scores the packaged model."""
    onnx = (run or PACKAGED) / ONNX_NAME
    models = JointModel(onnx), TorchOriginal(onnx, run or Path(__file__).parents[1] / "weights")
    print("| Set | Measure | ONNX | Torch | Change |\n|---|---|---|---|---|")
    for folder in folders:
        quantised, original = (scores(folder, model) for model in models)
        for name in (name for name in MEASURES if name in original):
            ours, theirs = quantised[name], original[name]
            print(
                f"| {folder.name} | {name} | {ours:.4g} | {theirs:.4g} | {ours / theirs - 1:+.1%} |"
            )


if __name__ == "__main__":
    tyro.cli(main)
