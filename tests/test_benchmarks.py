"""The speed benchmark runs, at its quick plan. No time is asserted."""

import re
import shutil
from typing import get_args

import numpy as np
import pytest
import speed
import timing
from conftest import with_hub
from suite import edits, targets
from suite.memory import write_small_model

import unshade
from unshade.cli.main import main
from unshade.edit.steps import AnyStep
from unshade.models import registry

# For each section: the last row of each of its tables, and how many targets it measures.
SECTIONS = {
    "photos": (["`unshade --help`"], 5),
    "marigold": (["`joint`"], 1),
    "paper": (["Ours, fast, timed whole"], 1),
    "models": (["`marigold`, fast"], 0),
    "reading": (["dpx"], 0),
    "writing": (["npz", "npz", "exr"], 2),
    "edits": (["Insert"], 1),
    "studio": (["The server's peak over all of these"], 0),
    "drags": (["0.01 MP"], 0),
    "batches": (["Again, skipped"], 1),
    "clips": (["moving"], 2),
    "memory": (["`unshade insert`, moving camera"], 3),
    "training": (["`unshade train`"], 0),
}


@pytest.fixture(scope="module")
def small_model(tmp_path_factory):
    write_small_model(folder := tmp_path_factory.mktemp("model") / "small")
    return folder


@pytest.fixture
def hurried(monkeypatch, small_model, own_precision):
    """In this process and once each, because starting interpreters takes most of the time."""

    def command(*arguments):
        try:
            assert main(list(map(str, arguments))) == 0
        except SystemExit as end:  # --help
            assert not end.code
        return timing.Cost(1, 1)

    monkeypatch.setattr(timing, "command", command)
    monkeypatch.setattr(timing, "fresh", lambda function, *arguments: function(*arguments))
    monkeypatch.setattr(timing, "LONG", 0)
    monkeypatch.setitem(
        registry.KINDS, "joint", registry.KINDS["joint"]._replace(folder=small_model)
    )
    monkeypatch.setattr("unshade.train.joint_task.export_onnx", lambda *_: None)


@pytest.mark.parametrize("section", get_args(speed.Section))
def test_a_section_prints_its_rows(section, example, hurried, capsys, request):
    if section == "training":
        request.getfixturevalue("renderer")
    if section == "models":
        with_hub(unshade.load_model, "niid", resolution=64)
    if section == "drags" and not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    speed.main((example,), only=(section,), plan="quick")
    *tables, summary = capsys.readouterr().out.split("\n### ")[1:]
    last_rows = [re.findall(r"^\| (.*?) \| .*\d", table, re.MULTILINE)[-1] for table in tables]
    assert (last_rows, summary.count("| not judged |")) == SECTIONS[section]


def test_every_target_and_every_edit_is_measured():
    assert sum(count for _, count in SECTIONS.values()) == len(targets.TARGETS)
    kinds = {step.model_fields["type"].default for step in get_args(AnyStep)}
    assert {step["type"] for step in edits.steps("", "").values()} == kinds


def test_a_target_is_met_only_from_its_own_side(capsys):
    targets.report({"marigold": 99, "warm": 0.4, "cold": 1.6, "paper": 2}, judged=True)
    results = re.findall(r"(met|missed)\W+$", capsys.readouterr().out, re.MULTILINE)
    assert results == ["missed", "met", "missed", "met"]


def test_a_peak_is_not_the_parents():
    ballast = np.ones(2**29, np.uint8)
    assert timing.peak() > ballast.nbytes / 2**30
    assert 0 < timing.fresh(timing.peak) < 0.4
    assert 0 < timing.command("--help").gib < 0.1
    with pytest.raises(RuntimeError, match="failed: unshade decompose"):
        timing.command("decompose")
