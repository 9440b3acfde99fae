"""Against keys and known answers from the authors' own model definition."""

import csv
import json
import zlib

import numpy as np
import pytest
import torch

from unshade.nets.condition import ConditionEncoder
from unshade.nets.control import ENCODER_PREFIX, PROMPTS, JointControl


def synthetic(key, shape):
    u = 2 * np.random.RandomState(zlib.crc32(key.encode())).random_sample(shape) - 1
    if key.endswith("logit_scale"):
        return 2.5 + 2.5 * u
    if key.endswith("bias"):
        return 0.1 * u
    if len(shape) == 1:
        return 0.3 + 0.1 * u if ".blocks." in key else 1 + 0.2 * u
    return u * np.sqrt(3 * shape[0] / u.size)


@torch.no_grad()
def test_the_encoder_has_the_released_keys_and_gives_the_known_answers(shared):
    encoder = ConditionEncoder(320, list(PROMPTS.values())).eval()
    with (shared / "reference/released-encoder-keys.tsv").open() as lines:
        rows = csv.DictReader(lines, delimiter="\t")
        released = {row["key"]: (row["shape"], f"torch.{row['dtype']}") for row in rows}
    state = encoder.state_dict(prefix=ENCODER_PREFIX)
    assert {k: ("x".join(map(str, v.shape)), str(v.dtype)) for k, v in state.items()} == released

    for key, parameter in encoder.named_parameters():
        parameter.copy_(torch.from_numpy(synthetic(ENCODER_PREFIX + key, tuple(parameter.shape))))
    image = np.random.RandomState(0).random_sample((1, 3, 128, 192))
    features = encoder.shared(torch.from_numpy(image).float())
    known = json.loads((shared / "reference/released-encoder-check.json").read_bytes())
    assert known["outputs"].keys() == set(PROMPTS.values())
    for prompt, answer in known["outputs"].items():
        output = encoder.own(features, prompt)[0].numpy()
        picked = output[tuple(np.transpose(answer["positions_cyx"]))]
        assert [*picked, output.mean(), output.std()] == pytest.approx(
            [*answer["values"], answer["mean"], answer["std"]], abs=2e-4
        )


def test_on_stable_diffusion_2_the_model_has_the_released_size():
    config = {"attention_head_dim": [5, 10, 20, 20], "cross_attention_dim": 1024}
    with torch.device("meta"):
        embeddings = {prompt: torch.zeros(1, 77, 1024) for prompt in PROMPTS.values()}
        control = JointControl.from_config(config | {"use_linear_projection": True}, embeddings)
    assert len(control.released_state()) == 876
    assert sum(p.numel() for p in control.parameters() if p.requires_grad) == 397_535_640
