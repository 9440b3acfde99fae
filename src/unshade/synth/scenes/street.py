"""Open ground with buildings, trees, vehicles and people under the sky."""

import numpy as np

from unshade.datasets.views import Surface
from unshade.synth import lighting, props
from unshade.synth.mesh import join
from unshade.synth.scenes.floor_plan import FloorPlan
from unshade.synth.shapes import blob, box
from unshade.synth.stage import Camera, Parts, Stage


def build_street(stage: Stage) -> None:
    rng = stage.rng
    plan = FloorPlan(60, 60)
    stage.add(stage.material(Surface.GROUND), box((-200, 200), (-1, 0), (-200, 200)))
    half_road, kerb = rng.uniform(2, 6), stage.material(Surface.GROUND)
    for side in (-1, 1):
        stage.add(
            kerb,
            box((-60, 60), (0, 0.1), (half_road, half_road + 40)).placed(
                yaw=(side + 1) * np.pi / 2
            ),
        )
        x = -28.0
        while x < 22:
            width = rng.uniform(5, 12)
            spot = np.array([x + width / 2, 0, side * (half_road + rng.uniform(5.5, 8))])
            yaw = (side + 1) * np.pi / 2
            if rng.random() < 0.7 and plan.claim(spot, (width, 0, 8), yaw):
                stage.place(_building(stage, width), spot, yaw)
            x += width + 0.1
    for _ in range(rng.integers(20, 45)):
        spot, yaw = rng.normal(0, [9, 0, 4]), rng.uniform(0, 7)
        if rng.random() < 0.1:
            stage.place(props.tree(stage, rng.uniform(2, 8)), spot)
        elif model := stage.assets.pick(rng, "outdoor" if rng.random() < 0.75 else "figure"):
            if plan.claim(spot, model.size * 0.7, yaw):
                stage.place(
                    stage.dress(model),
                    spot + np.array([0, 0.1 * (abs(spot[2]) > half_road), 0]),
                    yaw,
                )
        else:
            stage.place(props.plant(stage, rng.uniform(1, 4)), spot)
    for heading in rng.uniform(0, 7, rng.integers(0, 8)):  # hills
        hill = blob(rng, rng.uniform([50, 10, 50], [110, 60, 110]), 2, 0.5)
        stage.add(
            stage.material(Surface.GROUND),
            hill.placed((110 * np.sin(heading), 0, 110 * np.cos(heading))),
        )
    for _ in range(rng.integers(2, 8)):
        lighting.add_lamp(
            stage, rng.uniform([-14, 2.5, -half_road], [14, 6, half_road]), 20, radius=0.1
        )
    lighting.set_sky(stage)
    lighting.set_sun(stage, rng.uniform(0, 7))

    def camera() -> Camera:
        position = rng.uniform([-14, 1, -half_road], [14, rng.choice([2, 2, 7]), half_road])
        return Camera(
            position, rng.normal([0, 1.8, 0], [7, 1, 6]), rng.uniform(35, 80), rng.normal(0, 0.02)
        )

    stage.propose_camera = camera


def _building(stage: Stage, width: float) -> Parts:
    """A block eight metres deep, with rows of framed windows on its front."""
    rng = stage.rng
    storeys, x = int(rng.integers(1, 5)), (-width / 2, width / 2)
    half, tall = rng.uniform(0.35, 0.8), rng.uniform(1.1, 2)
    frames, panes = (
        [box((x[0] - 0.04, x[1] + 0.04), (3 * storeys, 3 * storeys + 0.25), (-4.3, 4.3))],
        [],
    )
    for middle in np.linspace(*x, int(width / rng.uniform(1.8, 2.5)) + 2)[1:-1]:
        for sill in 0.8 + 3 * np.arange(storeys):
            across, up = (middle - half, middle + half), (sill, sill + tall)
            frames += [
                props.frame(across, up, (4, 4.12), 0.09),
                box(across, (sill - 0.08, sill), (4, 4.25)),
            ]
            panes.append(
                box((across[0] + 0.05, across[1] - 0.05), (up[0] + 0.05, up[1] - 0.05), (4, 4.02))
            )
    return [
        (box(x, (0, 3 * storeys), (-4, 4)), stage.material(Surface.WALL)),
        (join(frames), props.joinery(stage)),
        (join(panes), stage.material(Surface.OBJECT, np.full(3, rng.uniform(0.02, 0.15)))),
    ]
