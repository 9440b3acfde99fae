"""Writes the `joint` network as one ONNX file for any image size, with 8-bit matrix products."""

import json
import logging
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from unshade.io.atomic import atomic_path
from unshade.models.joint import ONNX_VERSION, WORKING_PIXELS
from unshade.nets.dinov2 import PATCH
from unshade.nets.joint import JointNet
from unshade.train.joint_weights import JointWeights


class LinearLayers(nn.Module):
    """Arrays as the pipeline has them: a linear photo [H, W, 3] in, three such layers out."""

    def __init__(self, network: JointNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        log_albedo, log_shading, normals = self.network(image.permute(2, 0, 1)[None])
        return tuple(
            layer[0].permute(1, 2, 0) for layer in (log_albedo.exp(), log_shading.exp(), normals)
        )


def export_onnx(weights: JointWeights, path: Path, quantised: bool = True) -> None:
    rows, columns = (PATCH * torch.export.Dim(name, min=2, max=512) for name in ("rows", "columns"))
    logging.disable(logging.WARNING)  # both libraries chatter about what this network lacks
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                LinearLayers(weights.network).eval(),
                (torch.rand(4 * PATCH, 6 * PATCH, 3),),
                input_names=["image"],
                output_names=["albedo", "shading", "normals"],
                dynamic_shapes={"image": {0: rows, 1: columns}},
                opset_version=20,
                verbose=False,
            )
        assert program is not None
        model = _quantise(program.model_proto) if quantised else program.model_proto
    finally:
        logging.disable(logging.NOTSET)
    # The exporter notes each node's source file, which would publish the trainer's paths.
    graph = model.graph
    for item in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.initializer,
        *graph.value_info,
    ):
        del item.metadata_props[:]
    description = {
        "version": ONNX_VERSION,
        "model": "joint",
        "pixels": WORKING_PIXELS,
        "multiple": PATCH,
        "runs": weights.runs,
    }
    onnx.helper.set_model_props(model, {"unshade": json.dumps(description)})
    with atomic_path(path) as partial:
        onnx.save(model, partial)


def _quantise(model: onnx.ModelProto) -> onnx.ModelProto:
    del model.graph.value_info[:]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        # Seven bits: without VNNI, x86 sums of full eight-bit products overflow.
        quantize_dynamic(
            model,
            path,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
        return onnx.load(path)
