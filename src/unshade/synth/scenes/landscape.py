"""Hills with fields, rocks, trees and sometimes water."""

import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import log_uniform, smooth_noise
from unshade.datasets.views import Surface
from unshade.synth import lighting, props
from unshade.synth.mesh import Mesh
from unshade.synth.shapes import blob, box, sheet
from unshade.synth.stage import Camera, Stage

SIDE, REACH = 220, 110  # grid points, and metres from the middle to an edge


def build_landscape(stage: Stage) -> None:
    rng = stage.rng
    x, z = np.mgrid[-REACH : REACH : SIDE * 1j, -REACH : REACH : SIDE * 1j]

    def fractal(falloff: float) -> Array:
        octaves = (
            np.abs(smooth_noise(rng, x.shape, (n, n))) / n**falloff for n in (4, 9, 22, 55, 120)
        )
        return -np.sum(list(octaves), 0)

    height = fractal(rng.uniform(1, 1.4))
    # Gentle near the camera, steep far off.
    height = (
        (height - height.mean())
        / height.std()
        * (0.6 + (np.hypot(x, z) / REACH) ** 2 * log_uniform(rng, 3, 18))
    )
    land = sheet(x, height, z)
    cover = fractal(0.5)[:-1, :-1].ravel().repeat(2)
    patch = np.searchsorted(np.quantile(cover, np.sort(rng.random(2))), cover)
    for index in np.unique(patch):
        faces = (values[patch == index] for values in (land.corners, land.normals, land.uv))
        stage.add(stage.material(Surface.GROUND), Mesh(*faces))
    water = rng.uniform(-0.8, 0.3) if rng.random() < 0.4 else -100
    colour = np.array([0.04, 0.1, 0.14]) * log_uniform(rng, 0.5, 3)
    stage.add(
        stage.material(Surface.TEXTURED, colour), box((-900, 900), (-101, water), (-900, 900))
    )

    def on_ground(spread: float) -> Array:
        at = tuple(rng.normal(SIDE / 2, spread, 2).clip(0, SIDE - 1).astype(int))
        return np.array([x[at], max(height[at], water), z[at]])

    trees, rock = (
        [props.tree(stage, rng.uniform(2, 8)) for _ in range(3)],
        stage.material(Surface.GROUND),
    )
    for _ in range(rng.integers(0, 70)):
        stage.place(trees[rng.integers(3)], on_ground(30), rng.uniform(0, 7), rng.uniform(0.4, 1.3))
    for _ in range(rng.integers(0, 40)):
        size = log_uniform(rng, 0.4, 4) * rng.uniform(0.5, 1, 3)
        stage.add(rock, blob(rng, size, rng.uniform(2, 4), 0.5).placed(on_ground(14)))
    for _ in range(rng.integers(0, 10)):
        if model := stage.assets.pick(rng, "outdoor", "figure"):
            stage.place(stage.dress(model), on_ground(12), rng.uniform(0, 7))
    lighting.add_lamp(stage, (*rng.normal(0, 60, 1), 60, 40), 4000, radius=8)
    lighting.set_sky(stage)
    lighting.set_sun(stage, rng.uniform(0, 7))

    def camera() -> Camera:
        position = on_ground(14) + np.array([0, log_uniform(rng, 1.4, 9), 0])
        return Camera(position, on_ground(14) + np.array([0.3, 1, 0]), rng.uniform(35, 80))

    stage.propose_camera = camera
