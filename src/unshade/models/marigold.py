"""Marigold's lighting and normals models (Ke et al., 2025), through diffusers' pipelines."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from diffusers import MarigoldIntrinsicsPipeline, MarigoldNormalsPipeline
from torch import nn

from unshade.core.arrays import Array
from unshade.core.colour import linear_to_srgb
from unshade.models.diffusers_layout import NETWORKS, pretrained, pretrained_network
from unshade.models.options import ModelOptions
from unshade.models.sampled import Drawn, SampledModel

PIPELINES = {
    "marigold-iid-lighting-v1-1": (MarigoldIntrinsicsPipeline, {"albedo", "shading"}),
    "marigold-normals-v1-1": (MarigoldNormalsPipeline, {"normals"}),
}


class MarigoldModel(SampledModel):
    def __init__(self, options: ModelOptions, name: str = "marigold") -> None:
        super().__init__(name, options)
        self.pipelines: list[Any] = []
        for model, (kind, layers) in PIPELINES.items():
            if layers & set(options.layers):
                source = (
                    str(Path(options.weights, model)) if options.weights else f"prs-eth/{model}"
                )
                parts = {n: pretrained_network(source, n, dtype=self.dtype) for n in NETWORKS}
                pipeline = pretrained(kind, source, **parts).to(self.device)
                pipeline.set_progress_bar_config(disable=None, leave=False)
                self.pipelines.append(pipeline)

    def networks(self) -> Iterable[nn.Module]:
        return [pipeline.unet for pipeline in self.pipelines]

    def draw(self, image: Array) -> dict[str, Drawn]:
        samples, drawn = self.options.samples or 1, {}
        for pipeline in self.pipelines:
            result = pipeline(
                linear_to_srgb(image).clip(0, 1),
                num_inference_steps=self.options.steps,
                ensemble_size=samples,
                processing_resolution=0,
                generator=torch.Generator().manual_seed(self.options.seed),
                output_uncertainty=samples > 2,
            )
            lighting = isinstance(pipeline, MarigoldIntrinsicsPipeline)
            names = pipeline.target_properties["target_names"] if lighting else ["normals"]
            for index, name in enumerate(names):
                if name in self.options.layers:
                    spread = result.uncertainty[index].mean(axis=2) if samples > 2 else None
                    drawn[name] = Drawn(result.prediction[index].astype(np.float32), spread)
        return drawn
