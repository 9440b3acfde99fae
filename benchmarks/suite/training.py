"""Rendering views, and training on them."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import timing
from timing import Cost, print_row, rounded

from suite.bench import Bench, table
from suite.plans import Size
from unshade.synth.settings import SynthSettings
from unshade.train.settings import PRESETS, TrainSettings


def render(folder: Path, settings: SynthSettings) -> Cost:
    from unshade.synth.run import synthesise

    return Cost(timing.seconds(lambda: synthesise(folder, settings), 1), timing.peak())


def learn(folder: Path, settings: TrainSettings) -> Cost:
    from unshade.train.loop import train

    with patch("unshade.train.joint_task.JointTask.export"):  # slow, and not timed here
        return Cost(train(folder, settings).seconds, timing.peak())


def run(bench: Bench) -> None:
    plan, renders = bench.plan, bench.folder / "renders"
    scenes = SynthSettings(scenes=plan.scenes)
    scenes = replace(scenes, views=1, size=(64, 48)) if plan.narrow else scenes
    preset = "joint-tiny" if plan.narrow else "joint"
    settings = replace(PRESETS[preset][1], data=(renders,), steps=plan.steps)
    views = scenes.scenes * scenes.views
    note = (
        f"{views} views of {Size(*scenes.size)}, without assets. Then the first {plan.steps} steps "
        f"of `{preset}` on them, each of {settings.batch} crops of {Size(*settings.size)}. The "
        "library's steps leave out the start, the checkpoint and the export; the command has all."
    )
    table("Rendering and training", note, "", "Whole", "Seconds a view or a step")

    def row(name: str, cost: Cost, count: int) -> None:
        print_row(name, cost, rounded(cost.seconds / count))

    flags = "--scenes", scenes.scenes, "--views", scenes.views, "--size", *scenes.size
    row("`unshade synth`", timing.command("synth", "-o", renders, *flags), views)
    row("`synthesise`", timing.fresh(render, bench.out(), scenes), views)
    row("`train`", timing.fresh(learn, bench.out(), settings), plan.steps)
    flags = "--data", renders, "--steps", plan.steps
    print_row("`unshade train`", timing.command("train", preset, "-o", bench.out(), *flags), "-")
