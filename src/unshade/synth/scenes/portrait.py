"""People from near by: a scanned head with made-up hair and shoulders, or a whole figure."""

from dataclasses import replace

import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform, pick
from unshade.datasets.views import Surface
from unshade.synth import props
from unshade.synth.assets import Model
from unshade.synth.mesh import Mesh
from unshade.synth.model_files import tinted
from unshade.synth.relief import strands
from unshade.synth.scenes.still_life import set_table
from unshade.synth.shapes import blob, sheet
from unshade.synth.stage import Camera, Parts, Stage

NECK = 1.2  # the height at which a head stands. It is scaled to be 1 high.


def build_portrait(stage: Stage) -> None:
    rng = stage.rng
    set_table(stage)
    sights = []  # where to look, and half the width to take in
    for x in (-1.7, 0, 1.7):
        spot = np.array([x, 0, rng.uniform(0, 0.5)])
        if x and (figure := stage.assets.pick(rng, "figure")):
            scale = 2.6 / figure.size.max()
            stage.place(stage.dress(figure), spot, rng.normal(0, 0.5), scale)
            sights.append((spot + np.array([0, 0.78 * scale * figure.size[1], 0]), 0.7))
        else:
            stage.place(_bust(stage, stage.assets.pick(rng, "head")), spot, rng.normal(0, 0.4))
            sights += [(spot + np.array([0, NECK + 0.5, 0]), 1.0)] * 2
    for _ in range(rng.integers(0, 4)):
        stage.place(props.tree(stage, 4), rng.uniform([-6, 0, -7], [6, 0, -3]))

    def camera() -> Camera:
        target, half = pick(rng, sights)
        angle, away = rng.uniform(22, 50), np.array([*rng.normal([0, 0.08], [0.3, 0.12]), 1])
        distance = half * log_uniform(rng, 0.7, 1.6) / np.tan(np.radians(angle / 2))
        aim = target + rng.normal(0, 0.1, 3)
        return Camera(target + distance * away, aim, angle, rng.normal(0, 0.08))

    stage.propose_camera = camera


def _bust(stage: Stage, head: Model | None) -> Parts:
    rng = stage.rng
    chest = blob(rng, (rng.uniform(1.4, 1.7), 2.2, 0.85), 3, 0.06).placed((0, NECK - 0.8, -0.08))
    parts = [(chest, stage.material(Surface.FABRIC))]
    if not head:
        egg = blob(rng, (0.55, 0.8, 0.65), 2.2, 0.1).placed((0, NECK + 0.6, 0))
        return [*parts, (egg, stage.material(Surface.OBJECT))]
    # One scan has to stand for many faces: bend it, and change its skin.
    waves, phases = rng.normal(0, 5, (3, 6)), rng.uniform(0, 7, 6)
    pushes, stretch = rng.normal(0, 0.007, (6, 3)), rng.uniform([0.88, 1, 0.92], [1.05, 1, 1.05])
    tone = log_uniform(rng, 0.2, 1.3) ** np.array([1, 1.1, 1.2]) * rng.normal(1, 0.05, 3)
    for part in head.parts:
        points = part.mesh.corners * stretch / head.size[1]
        points = points + np.sin(points @ waves + phases) @ pushes + [0, NECK, 0]
        texture = None if part.texture is None else tinted(part.texture, tone)
        skin = stage.material(Surface.TEXTURED, part.colour * tone, texture=texture)
        parts.append((Mesh.from_corners(points, part.mesh.uv, smooth=True), skin))
    if rng.random() < 0.85:
        crown = np.concatenate([mesh.corners for mesh, _ in parts[1:]]).reshape(-1, 3)
        colour = log_uniform(rng, 0.015, 0.5) * np.array([1, 0.6, 0.3]) ** rng.uniform(0, 1.3)
        hair = stage.material(Surface.TEXTURED, colour)
        stage.materials[hair] = replace(stage.materials[hair], relief=strands(rng))
        parts.append((_hair(rng, crown[crown[:, 1] > NECK + 0.7]), hair))
    return parts


def _hair(rng: np.random.Generator, crown: Array) -> Mesh:
    """A cap over those points, which stops at the brow and falls behind the ears."""
    low, high = crown.min(0), crown.max(0)
    radii = (high - low) * [0.5, 1, 0.5] * rng.uniform(1.08, 1.25)
    down, around = np.mgrid[0.01:1:24j, -np.pi : np.pi : 97j]
    behind = ((np.abs(around) - rng.uniform(0.6, 0.9)) / 0.6).clip(0, 1)
    reach = down * (rng.uniform(1.05, 1.4) + behind * log_uniform(rng, 0.4, 2.4))
    angle, fall = np.minimum(reach, np.pi / 2), np.maximum(reach - np.pi / 2, 0)
    locks = 1 + 0.015 * down * np.sin(around * rng.integers(8, 24) + 3 * np.sin(3 * reach))
    ring = np.sin(angle) ** 0.8 * locks * (1 + 0.1 * fall)
    x, _, z = (low + high) / 2
    return sheet(
        x + radii[0] * ring * np.sin(around),
        low[1] + radii[1] * (np.cos(angle) - fall),
        z + radii[2] * ring * np.cos(around),
    )
