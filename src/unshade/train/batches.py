"""Batches balanced across data sets. A batch depends only on the seed and the step."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import Dataset

from unshade.core.errors import UnshadeError
from unshade.datasets.folders import (
    LABELS,
    SampleFolder,
    image_files,
    label_files,
    read_sample,
    read_unlabelled,
)
from unshade.datasets.model_labelled import ModelLabelled, layer_files
from unshade.datasets.renders import Renders, view_files
from unshade.datasets.research import LAYOUTS
from unshade.datasets.sample import LAYERS, Sample, SampleSource
from unshade.datasets.textures import TextureAtlas, picture_files
from unshade.train.settings import TrainSettings
from unshade.train.task import MAX_MATERIALS, Batch

TURNED_EVERY = 4  # one step in so many swaps the crop's width and height


def open_sources(settings: TrainSettings) -> list[SampleSource]:
    if not settings.data:
        raise UnshadeError("name the folders to train on with --data")
    atlas = cache(lambda: TextureAtlas(settings.textures, settings.pictures))
    return [_open(folder, atlas, settings.needs_labels) for folder in settings.data]


def _open(folder: Path, atlas: Callable[[], TextureAtlas], needs_labels: bool) -> SampleSource:
    labels = {path: label_files(path).keys() & set(LABELS) for path in image_files(folder)}
    labelled = [path for path, names in labels.items() if names]
    for find, read, layers in LAYOUTS.values():
        if photos := list(find(folder)):
            return SampleFolder(photos, read, layers)
    views = view_files(folder)
    if labelled and views:
        raise UnshadeError(
            f"{folder}: holds labelled photos and rendered views; give each its own folder"
        )
    if views:
        return Renders(views, atlas())
    if not labelled and not needs_labels:
        return SampleFolder(picture_files([folder]), read_unlabelled, ())
    if not labelled:
        if saved := layer_files(folder):
            return ModelLabelled(saved, atlas())
        raise UnshadeError(
            f"{folder}: no rendered views, no <id>_image files with labels beside them, "
            "no layers from `unshade decompose`, "
            f"and no training split of {', '.join(LAYOUTS)}"
        )
    present = set().union(*labels.values())
    layers = tuple(layer for layer, label in zip(LAYERS, LABELS, strict=True) if label in present)
    return SampleFolder(labelled, read_sample, layers)


class Batches(Dataset[Batch]):
    """Item n is this process's part of what is new in step n's batch."""

    def __init__(
        self,
        sources: Sequence[SampleSource],
        settings: TrainSettings,
        rank: int = 0,
        processes: int = 1,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.sources, self.settings, self.dtype = sources, settings, dtype
        self.count = settings.batch // settings.repeats
        if self.count % processes:
            raise UnshadeError(
                f"a batch of {self.count} new samples does not divide among {processes} processes"
            )
        self.slots = range(rank, self.count, processes)
        usual = [len(source) if settings.one_layer_each else 1 for source in sources]
        self.shares = np.array(settings.shares or usual, float)
        self.bounds = self.shares.cumsum() / self.shares.sum()
        for layer in settings.needed_layers:
            if not any(layer in source.layers for source in sources):
                raise UnshadeError(f"no folder in data has {layer} labels, which this run needs")

    def __getitem__(self, step: int) -> Batch:
        with ThreadPoolExecutor(min(torch.get_num_threads(), len(self.slots))) as pool:
            samples = list(pool.map(lambda slot: self._draw(step, slot), self.slots))
        batch = collate(samples, self.dtype)
        rngs = (np.random.default_rng([self.settings.seed, step, s, 1]) for s in self.slots)
        batch["seed"] = torch.tensor([rng.integers(2**62) for rng in rngs])  # for a task's own dice
        if self.settings.one_layer_each:
            batch["layer"] = torch.tensor([LAYERS.index(self._layer(step, s)) for s in self.slots])
        return batch

    def _layer(self, step: int, slot: int) -> str:
        layers = self.settings.one_layer_each
        return layers[(step * self.count + slot) % len(layers)]

    def _draw(self, step: int, slot: int) -> Sample:
        rng = np.random.default_rng([self.settings.seed, step, slot])
        if self.settings.one_layer_each:
            odds = self.shares * [
                self._layer(step, slot) in source.layers for source in self.sources
            ]
            source = self.sources[rng.choice(len(odds), p=odds / odds.sum())]
        else:
            # Evenly spaced slots give each set its share. Sliding them spreads the remainder.
            position = (slot + (0.5 + step * 0.6180339887) % 1) / self.count
            source = self.sources[int(np.searchsorted(self.bounds[:-1], position))]
        width, height = self.settings.size
        size = (height, width) if step % TURNED_EVERY == TURNED_EVERY - 1 else (width, height)
        return source.draw(int(rng.integers(len(source))), size, rng)


def collate(samples: list[Sample], dtype: torch.dtype = torch.float32) -> Batch:
    """`image` and each layer [B, 3, H, W], `<layer>_mask` and `materials` [B, 1, H, W], and
    `sharp_normals` [B].

    A missing label is zero, under a zero mask. Materials count from 1; 0 is unknown.
    """
    shape = (len(samples), *samples[0].image.shape[:2])
    maps = {name: torch.zeros(*shape, 3, dtype=dtype) for name in ("image", *LAYERS)}
    maps |= {f"{name}_mask": torch.zeros(*shape, 1, dtype=dtype) for name in LAYERS}
    maps["materials"] = torch.zeros(*shape, 1, dtype=torch.int16)
    for index, sample in enumerate(samples):
        found = {"image": sample.image}
        if sample.materials is not None:
            found["materials"] = (1 + sample.materials % (MAX_MATERIALS - 1)).astype(np.int16)
        holds = np.ones(shape[1:], bool) if sample.mask is None else sample.mask > 0.99
        for name in LAYERS:
            if (label := getattr(sample, name)) is not None:
                found |= {name: label, f"{name}_mask": holds}
        if sample.normals is not None:
            found["normals_mask"] = holds & (np.abs(sample.normals) @ np.ones(3, np.float32) > 0)
        for name, array in found.items():
            maps[name][index] = torch.from_numpy(np.atleast_3d(array))
    batch = {name: tensor.permute(0, 3, 1, 2) for name, tensor in maps.items()}
    return batch | {"sharp_normals": torch.tensor([float(s.sharp_normals) for s in samples])}
