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

LINEARS_PER_BLOCK = 4
SMALL_TENSOR = 10_000  # values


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


def export_onnx(weights: JointWeights, path: Path) -> None:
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
        # Rounding in the backbone's first third would cause most of the error.
        model = _halve(_quantise(program.model_proto, weights.network.shape.backbone_depth // 3))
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


def _quantise(model: onnx.ModelProto, spared_blocks: int) -> onnx.ModelProto:
    del model.graph.value_info[:]
    stored = {tensor.name for tensor in model.graph.initializer}
    linear = [n.name for n in model.graph.node if n.op_type == "MatMul" and n.input[1] in stored]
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
            nodes_to_exclude=linear[: LINEARS_PER_BLOCK * spared_blocks],
        )
        return onnx.load(path)


def _halve(model: onnx.ModelProto) -> onnx.ModelProto:
    """Stores large float tensors in half precision. ONNX Runtime widens them once, on loading."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor)
            if values.size > SMALL_TENSOR:
                tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype("f2"), f"{name}.half"))
                cast = onnx.helper.make_node(
                    "Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT
                )
                model.graph.node.insert(0, cast)
    return model
