"""The packaged ONNX file, the tensors in weights/ and the published backbone belong together."""

from pathlib import Path

import numpy as np
import onnx
import torch
import torch.nn.functional as F
from conftest import with_hub
from transformers import Dinov2Model

import unshade
from unshade.core.resample import resize
from unshade.io.photo import read_photo
from unshade.metrics.normals import angles
from unshade.train import joint_weights
from unshade.train.joint_export import LinearLayers


@torch.no_grad()
def test_our_backbone_computes_what_dinov2_does():
    ours = with_hub(joint_weights.fresh, "full").network.backbone
    image = torch.randn(1, 3, 37 * 16, 37 * 16, generator=torch.Generator().manual_seed(0))
    shrunk = F.avg_pool2d(image.repeat_interleave(7, 2).repeat_interleave(7, 3), 8)
    theirs = Dinov2Model.from_pretrained(joint_weights.BACKBONE)
    expected = theirs(shrunk).last_hidden_state
    torch.testing.assert_close(theirs.layernorm(ours(image)[-1]), expected, atol=5e-3, rtol=0)


def test_a_new_run_has_the_shipped_networks_layers():
    shipped = with_hub(joint_weights.load, Path(__file__).parents[1] / "weights").network.shape
    assert shipped == joint_weights.FULL


def test_a_full_recall_gives_the_published_backbone_back():
    weights = with_hub(joint_weights.load, Path(__file__).parents[1] / "weights")
    published = joint_weights.fresh("full").network.backbone.state_dict()
    name = "blocks.11.qkv.weight"
    assert not torch.allclose(weights.network.backbone.state_dict()[name], published[name])
    weights.recall(1)
    torch.testing.assert_close(weights.network.backbone.state_dict(), published)


def test_the_packaged_model_spares_its_first_blocks_from_rounding():
    nodes = onnx.load(unshade.load_model().path).graph.node
    layers = 4 * (12 + 2) + 1  # in the backbone and the neck, and one between them
    assert sum(node.op_type == "MatMulInteger" for node in nodes) == layers - 4 * 4


@torch.no_grad()
def test_the_packaged_model_is_the_shipped_tensors_quantised(example):
    weights = with_hub(joint_weights.load, Path(__file__).parents[1] / "weights")
    image = resize(read_photo(example).linear, 384, 512)
    albedo, shading, normals = (
        x.numpy() for x in LinearLayers(weights.network)(torch.from_numpy(image))
    )
    packaged = unshade.load_model().predict(image)
    assert np.abs(np.log(packaged.albedo / albedo)).mean() < 0.04
    assert np.abs(np.log(packaged.shading / shading)).mean() < 0.04
    assert angles(packaged.normals, normals).mean() < 2.5
