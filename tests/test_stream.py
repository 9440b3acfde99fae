from collections import Counter
from dataclasses import replace

import pytest
import torch

from unshade.core.errors import UnshadeError
from unshade.train.batches import Batches, open_sources
from unshade.train.joint_task import JointTask
from unshade.train.settings import PRESETS
from unshade.train.stream import repeated, widened


@pytest.fixture(scope="module")
def settings(labelled):
    return replace(PRESETS["joint-tiny"][1], data=(labelled,), batch=6, repeats=3)


@pytest.fixture(scope="module")
def fresh(settings):
    batches = Batches(open_sources(settings), settings)
    return [batches[step] | {"step": torch.full((2,), step)} for step in range(40)]


def with_room_for(count, fresh):
    return list(repeated(fresh, 3, count * sum(x.nbytes for x in fresh[0].values())))


def test_a_sample_comes_back_as_late_as_memory_allows(fresh):
    steps = [batch["step"][::2].tolist() for batch in with_room_for(18, fresh)]
    assert steps[30] == [30, 22, 14]
    assert Counter(step for batch in steps for step in batch)[20] == 3
    assert with_room_for(0, fresh)[30]["step"].tolist() == [30] * 6


def test_repeats_are_altered_and_still_truly_labelled(fresh):
    batch, earlier = with_room_for(18, fresh)[30], fresh[14]
    assert torch.equal(batch["image"][:2], fresh[30]["image"])
    assert 1e-3 < (batch["image"][4:] - earlier["image"]).abs().mean() < 0.05
    assert len(set(batch["seed"].tolist()) | set(earlier["seed"].tolist())) == 8
    assert (batch["image"] - (batch["albedo"] * batch["shading"]).clamp(0, 1)).abs().max() < 0.03
    assert (batch["normals"][:, 0, 24, 0] < 0).all()  # every ball still bulges towards the viewer
    assert torch.equal(batch["albedo_mask"][2:4], fresh[22]["albedo_mask"].flip(3))


def test_half_precision_on_the_way_costs_the_losses_nothing(settings):
    task, sources = JointTask(settings), open_sources(settings)
    full, half = (
        task.losses(task.network, widened(Batches(sources, settings, dtype=dtype)[0]))
        for dtype in (torch.float32, torch.float16)
    )
    torch.testing.assert_close(half, full, atol=1e-3, rtol=1e-3)


def test_a_step_compiles_as_one_graph(settings, fresh):
    task, batch = JointTask(settings), widened(fresh[0])
    compiled = torch.compile(task.losses, fullgraph=True, backend="eager")
    torch.testing.assert_close(compiled(task.network, batch), task.losses(task.network, batch))


def test_repeats_must_fill_the_batch(settings):
    with pytest.raises(UnshadeError, match="multiple of repeats"):
        replace(settings, repeats=4)
