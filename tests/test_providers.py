"""Which of ONNX Runtime's providers runs the default model."""

import numpy as np
import onnxruntime
import pytest

import unshade
from unshade.core.errors import UnshadeError
from unshade.metrics.normals import angles
from unshade.models.joint import JointModel
from unshade.models.options import ModelOptions
from unshade.models.providers import CPU, providers

CUDA = "CUDAExecutionProvider"


@pytest.fixture
def installed(monkeypatch):
    def install(*names):
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [*names, CPU])

    return install


@pytest.mark.parametrize(
    ("build", "device", "first"),
    [
        (["AzureExecutionProvider", "CoreMLExecutionProvider"], "auto", CPU),
        (["TensorrtExecutionProvider", CUDA], "auto", CUDA),
        (["DmlExecutionProvider"], "auto", "DmlExecutionProvider"),
        ([CUDA], "cpu", CPU),
    ],
)
def test_an_installed_gpu_provider_comes_first(installed, build, device, first):
    installed(*build)
    chosen = providers(device)
    assert (chosen[0][0], chosen[-1][0]) == (first, CPU)


def test_a_device_s_number_is_passed_on(installed):
    installed(CUDA)
    assert providers("cuda:1")[0][1]["device_id"] == "1"


@pytest.mark.parametrize("device", ["directml", "cuda:x", "gpu", ""])
def test_another_device_is_refused_with_the_choices(installed, device):
    installed(CUDA)
    with pytest.raises(UnshadeError, match="takes auto, cpu, cuda, not"):
        unshade.load_model(device=device)


def test_only_auto_settles_for_the_cpu(installed, monkeypatch):
    real = onnxruntime.InferenceSession
    installed("DmlExecutionProvider")
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda path, options, providers: real(path, options, providers=providers[1:]),
    )
    assert JointModel().session.get_providers() == [CPU]
    with pytest.raises(UnshadeError, match="could not start directml"):
        JointModel(options=ModelOptions(device="directml"))


def test_a_gpu_gives_the_cpu_s_layers(example):
    if (model := unshade.load_model()).session.get_providers() == [CPU]:
        pytest.skip("needs a GPU and an ONNX Runtime for it")
    gpu, cpu = (unshade.decompose(example, m) for m in (model, unshade.load_model(device="cpu")))
    assert np.abs(gpu.albedo - cpu.albedo).mean() < 0.005
    assert np.abs(gpu.shading - cpu.shading).mean() < 0.01 * cpu.shading.mean()
    assert angles(gpu.normals, cpu.normals).mean() < 1
