"""Where ONNX Runtime runs a model: on a GPU if the installed build has a provider for one."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import onnxruntime

from unshade.core.errors import UnshadeError

CPU = "CPUExecutionProvider"
# By device name, best first. Core ML is left out: every Mac's build has it, asked for or not.
GPUS: dict[str, tuple[str, dict[str, str]]] = {
    # TF32 would change the results, and a full search would be repeated for each photo's shape.
    "cuda": ("CUDAExecutionProvider", {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}),
    "migraphx": ("MIGraphXExecutionProvider", {}),
    "directml": ("DmlExecutionProvider", {}),
    "webgpu": ("WebGpuExecutionProvider", {}),
}


def providers(device: str) -> list[Any]:
    """For a device such as auto, cpu or cuda:1. The CPU takes the operations that a GPU lacks."""
    kind, _, number = device.partition(":")
    usable = [name for name in GPUS if GPUS[name][0] in onnxruntime.get_available_providers()]
    if device == "cpu" or (device == "auto" and not usable):
        return [(CPU, {})]
    if device != "auto" and not (kind in usable and (not number or number.isdecimal())):
        choices = ", ".join(["auto", "cpu", *usable])
        raise UnshadeError(f"device: this ONNX Runtime takes {choices}, not {device!r}")
    name, options = GPUS[usable[0] if device == "auto" else kind]
    return [(name, options | ({"device_id": number} if number else {})), (CPU, {})]


def open_session(path: Path, chosen: list[Any]) -> Any:
    options = onnxruntime.SessionOptions()
    # Schedulers such as Ray state a process's share of the cores here. Zero takes them all.
    share = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(share) if share.isdecimal() else 0
    # Spinning threads would take the cores from the reading and writing that go on meanwhile.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    with redirect_stdout(sys.stderr):  # it prints why a GPU failed, and then takes the CPU
        if chosen[0][0] == GPUS["cuda"][0]:
            onnxruntime.preload_dlls()  # finds NVIDIA's libraries where pip puts them
        return onnxruntime.InferenceSession(path, options, providers=chosen)
