"""One wall of a room, bay by bay: windows, doors, pictures, shelves and cupboards."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import choose, log_uniform
from unshade.datasets.views import Surface
from unshade.synth import furniture, lighting, props
from unshade.synth.mesh import Mesh, join
from unshade.synth.scenes.floor_plan import FloorPlan
from unshade.synth.shapes import box, extrusion, lathe, spandrels
from unshade.synth.stage import Portal, Stage

Span = tuple[float, float]
THICKNESS = 0.25


@dataclass
class Wall:
    """In a wall's own frame x runs along it from its middle, and z points into the room."""

    stage: Stage
    plan: FloorPlan
    yaw: float
    distance: float  # from the middle of the room
    length: float
    height: float
    paint: int
    trim: int

    def to_world(self, x: float, y: float, z: float) -> Array:
        cos, sin, z = np.cos(self.yaw), np.sin(self.yaw), z - self.distance
        return np.array([cos * x + sin * z, y, cos * z - sin * x])

    def add(self, material: int, *meshes: Mesh) -> None:
        self.place([(join(list(meshes)), material)], 0, 0, 0)

    def place(self, parts: props.Parts, x: float, y: float, z: float) -> None:
        self.stage.place(parts, self.to_world(x, y, z), self.yaw)

    def claim(self, bay: Span, depth: float) -> bool:
        centre = self.to_world(sum(bay) / 2, 0, depth / 2)
        return self.plan.claim(centre, (bay[1] - bay[0], 0, depth), self.yaw)

    def build(self, windowed: bool) -> None:
        rng = self.stage.rng
        count = max(1, round(self.length / rng.uniform(1.2, 2.4)))
        edges = np.linspace(-self.length / 2, self.length / 2, count + 1)
        glazed = windowed * (rng.random(count) < 0.6)
        glazed[rng.integers(count)] = windowed
        window_seed = int(rng.integers(1 << 32))
        panelling = rng.uniform(0.8, 1.5) if rng.random() < 0.2 else 0
        dado = (
            props.joinery(self.stage) if rng.random() < 0.6 else self.stage.material(Surface.WALL)
        )
        for left, right, window in zip(edges[:-1], edges[1:], glazed, strict=True):
            if window:  # one seed, so that a wall's windows match
                self._window((left, right), np.random.default_rng(window_seed))
                continue
            self.add(self.paint, box((left, right), (0, self.height), (-THICKNESS, 0)))
            if panelling:
                self._panels((left, right), panelling, dado)
            choose(rng, FEATURE_ODDS)(self, (left, right))
        corner = (self.length / 2, self.length / 2 + THICKNESS)
        self.add(self.paint, box(corner, (0, self.height), (-THICKNESS, 0)))

    def moulding(self, y: float, size: float, projection: float) -> None:
        """A stepped profile along the wall; a negative size hangs down from y."""
        steps = np.array(
            [[0, 1], [0.55, 1], [0.6, 0.75], [0.72, 0.5], [0.88, 0.38], [1, 0.35], [1, 0]]
        )
        span = (-self.length / 2, self.length / 2)
        self.add(self.trim, extrusion(span, y + size * steps[:, 0], projection * steps[:, 1]))

    def _panels(self, bay: Span, height: float, material: int) -> None:
        edges = np.linspace(*bay, self.stage.rng.integers(2, 5))
        frames = [props.frame(x, (0, height), (0.004, 0.018), 0.07) for x in pairwise(edges)]
        rail = box(bay, (height, height + 0.04), (0, 0.035))
        self.add(material, box(bay, (0, height), (0, 0.004)), rail, *frames)

    def _window(self, bay: Span, rng: np.random.Generator) -> None:
        margin = (bay[1] - bay[0]) * rng.uniform(0.04, 0.28)
        x = (bay[0] + margin, bay[1] - margin)
        y = (
            rng.choice([0.15, rng.uniform(0.5, 1.1)], p=[0.25, 0.75]),
            self.height - rng.uniform(0.2, 0.55),
        )
        through, full = (-THICKNESS, 0), (0, self.height)
        piers = [box((bay[0], x[0]), full, through), box((x[1], bay[1]), full, through)]
        self.add(self.paint, *piers, box(x, (0, y[0]), through), box(x, (y[1], full[1]), through))
        corner = self.to_world(x[0], y[0], -THICKNESS)
        across = self.to_world(x[1], y[0], -THICKNESS) - corner
        self.stage.portals.append(Portal(corner, across, (0, y[1] - y[0], 0)))

        inset, bar = -rng.uniform(0.04, 0.18), rng.uniform(0.008, 0.025)
        sash = [props.frame(x, y, (inset - 0.05, inset), rng.uniform(0.03, 0.09))]
        for at in np.linspace(*x, rng.integers(2, 6))[1:-1]:
            sash.append(box((at - bar, at + bar), y, (inset - 0.04, inset - 0.01)))
        for at in np.linspace(*y, rng.integers(2, 7))[1:-1]:
            sash.append(box(x, (at - bar, at + bar), (inset - 0.038, inset - 0.012)))
        if rng.random() < 0.6:
            casing = props.frame(
                (x[0] - 0.07, x[1] + 0.07), (y[0] - 0.07, y[1] + 0.07), (0, 0.02), 0.072
            )
            sash += [
                casing,
                box((x[0] - 0.1, x[1] + 0.1), (y[0] - 0.03, y[0] + 0.004), (inset, 0.08)),
            ]
        self.add(self.trim, *sash)
        if rng.random() < 0.15:
            rise = min(x[1] - x[0], y[1] - y[0]) / 2
            self.add(self.paint, spandrels(x, (y[1] - rise, y[1]), (-THICKNESS, 0.022)))
        if y[0] > 0.6 and rng.random() < 0.3:
            self.place(furniture.radiator(self.stage, x[1] - x[0], y[0] - 0.25), sum(x) / 2, 0.1, 0)
        self._window_covering(x, y, rng)

    def _window_covering(self, x: Span, y: Span, rng: np.random.Generator) -> None:
        luck = rng.random()
        if luck < 0.35:
            cloth, width = (
                self.stage.material(Surface.FABRIC),
                (x[1] - x[0]) * rng.uniform(0.25, 0.5),
            )
            for edge in x:
                self.place(
                    [(props.curtain(self.stage, width, y[1] + 0.1), cloth)], edge, 0.03, 0.14
                )
        elif luck < 0.52:
            pitch = rng.uniform(0.04, 0.09)
            slat = box(x, (0, 0.003), (-0.4 * pitch, 0.4 * pitch)).placed(
                pitch=rng.uniform(-0.2, 0.7)
            )
            levels = np.arange(y[1] - 0.02, y[0] + rng.uniform(0, 0.6) * (y[1] - y[0]), -pitch)
            self.add(self.trim, *(slat.placed((0, level, -0.01)) for level in levels))
        elif luck < 0.62:  # a roller blind, part of the way down
            hem = y[1] - rng.uniform(0.1, 0.6) * (y[1] - y[0])
            self.add(self.stage.material(Surface.FABRIC), box(x, (hem, y[1]), (-0.02, -0.01)))

    def door(self, bay: Span) -> None:
        middle = sum(bay) / 2
        if not self.claim((middle - 0.5, middle + 0.5), 0.3):
            return
        casing = props.frame((middle - 0.5, middle + 0.5), (-0.1, 2.1), (0, 0.05), 0.08)
        self.add(self.trim, casing)
        self.place(
            props.cabinet(self.stage, 0.84, 2.02, 0.012, props.joinery(self.stage)), middle, 0, 0
        )

    def pictures(self, bay: Span) -> None:
        rng = self.stage.rng
        edges = np.linspace(*bay, rng.choice([2, 2, 3, 4]))
        for left, right in pairwise(edges):
            width = (right - left) * rng.uniform(0.45, 0.9)
            picture = props.picture(self.stage, width, min(1.2, width * rng.uniform(0.6, 1.5)))
            self.place(picture, (left + right) / 2, rng.uniform(0.95, 1.4), 0.02)

    def shelves(self, bay: Span) -> None:
        rng = self.stage.rng
        foot = rng.choice([0, rng.uniform(0.9, 1.3)])
        if foot or self.claim(bay, 0.36):
            width, top = (bay[1] - bay[0]) * rng.uniform(0.6, 0.95), rng.uniform(1.8, 2.2)
            self.place(props.shelves(self.stage, width, top - foot), sum(bay) / 2, foot, 0)

    def cupboards(self, bay: Span) -> None:
        stage, rng = self.stage, self.stage.rng
        width, depth, middle = bay[1] - bay[0], rng.uniform(0.4, 0.6), sum(bay) / 2
        if not self.claim(bay, depth):
            return
        material, height = props.joinery(stage), rng.choice([0.55, 0.88, 0.88, 0.88, 2.1])
        self.place(props.cabinet(stage, width, height, depth, material), middle, 0, 0)
        self.add(props.joinery(stage), box(bay, (height, height + 0.035), (0, depth + 0.05)))
        if height < 1 and rng.random() < 0.55:
            self.place(props.cabinet(stage, width, 0.7, 0.32, material), middle, 1.45, 0)

    def pier(self, bay: Span) -> None:
        """A chimney breast, a stub of partition or a round column."""
        rng = self.stage.rng
        width, depth = rng.permutation([rng.uniform(0.12, 0.4), rng.uniform(0.3, 1.1)])
        x = (sum(bay) / 2 - width / 2, sum(bay) / 2 + width / 2)
        if not self.claim(x, depth):
            return
        if rng.random() < 0.8:
            self.add(self.paint, box(x, (0, self.height), (0, depth)))
        else:
            column = lathe([min(width, depth) / 2] * 2, [0, self.height])
            self.place([(column, self.trim)], sum(bay) / 2, 0, depth / 2)

    def fitting(self, bay: Span) -> None:
        if model := self.stage.assets.pick(self.stage.rng, "wall", "door"):
            self.place(self.stage.dress(model), sum(bay) / 2, model.elevation, model.size[2] / 2)

    def slats(self, bay: Span) -> None:
        """Battens, boards or raised tiles."""
        rng = self.stage.rng
        pitch, fill, depth = (
            log_uniform(rng, 0.06, 0.4),
            rng.uniform(0.5, 0.96),
            rng.uniform(0.01, 0.04),
        )
        columns, rows = (
            [(at, min(at + fill * pitch, high)) for at in np.arange(low, high, pitch)]
            for low, high in (bay, (0, self.height))
        )
        columns, rows = [(columns, [(0, self.height)]), ([bay], rows), (columns, rows)][
            rng.integers(3 if pitch > 0.15 else 2)
        ]
        pieces = [box(x, y, (0, depth)) for x in columns for y in rows]
        self.add(self.paint if rng.random() < 0.4 else props.joinery(self.stage), *pieces)

    def mural(self, bay: Span) -> None:
        """Bands of paint or paper, which have no thickness to give them away."""
        rng = self.stage.rng
        half, tilt = 0.45 * (bay[1] - bay[0]), rng.choice([0, np.pi / 2, rng.uniform(0, 3)])
        edges = np.sort(rng.uniform(-0.7, 0.7, rng.integers(2, 5))) * half
        for band in pairwise(edges):
            paint = self.stage.material(rng.choice([Surface.OBJECT, Surface.PICTURE]))
            patch = box((-half, half), band, (0, 0.0006)).placed(roll=tilt)
            self.place([(patch, paint)], sum(bay) / 2, 0.55 * self.height, 0)

    def screen(self, bay: Span) -> None:
        """A television or a board."""
        rng = self.stage.rng
        half = (bay[1] - bay[0]) * rng.uniform(0.25, 0.45)
        x, y = (-half, half), (0, 1.15 * half)
        face = self.stage.material(Surface.OBJECT, rng.uniform(0.012, 0.03) * rng.uniform(1, 2, 3))
        rim = props.frame(x, y, (0, 0.05), 0.015)
        parts = [(box(x, y, (0, 0.04)), face), (rim, props.joinery(self.stage))]
        self.place(parts, sum(bay) / 2, rng.uniform(0.8, 1.2), 0.002)

    def sconce(self, bay: Span) -> None:
        rng = self.stage.rng
        spot = self.to_world(sum(bay) / 2, rng.uniform(1.2, 2), rng.uniform(0.2, 0.3))
        lighting.add_shaded_lamp(self.stage, spot, spot[1] + 0.2)

    def bare(self, bay: Span) -> None:
        """Nothing: plain walls are common."""


FEATURE_ODDS: dict[Callable[[Wall, Span], None], float] = {
    Wall.door: 1,
    Wall.pictures: 3.5,
    Wall.shelves: 1.5,
    Wall.cupboards: 2.2,
    Wall.pier: 1,
    Wall.fitting: 1.5,
    Wall.slats: 0.7,
    Wall.mural: 0.5,
    Wall.screen: 0.6,
    Wall.sconce: 0.4,
    Wall.bare: 2,
}
