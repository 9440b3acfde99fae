"""Generated furnishings. Each stands on the origin and faces +z, like a loaded model."""

import numpy as np

from unshade.core.chance import pick, smooth_noise
from unshade.core.geometry import normalise
from unshade.datasets.views import Surface
from unshade.synth.mesh import Mesh, join
from unshade.synth.shapes import blob, box, lathe, sheet, tube, wrinkles
from unshade.synth.stage import Parts, Stage


def joinery(stage: Stage) -> int:
    return stage.material(Surface.WOOD if stage.rng.random() < stage.woodiness else Surface.PAINT)


def frame(
    x: tuple[float, float], y: tuple[float, float], z: tuple[float, float], rim: float
) -> Mesh:
    (left, right), (bottom, top) = x, y
    inner = (left + rim, right - rim)
    sides = [box((left, left + rim), y, z), box((right - rim, right), y, z)]
    return join([*sides, box(inner, (bottom, bottom + rim), z), box(inner, (top - rim, top), z)])


def picture(stage: Stage, width: float, height: float) -> Parts:
    rng = stage.rng
    x, y = (-width / 2, width / 2), (0, height)
    if rng.random() < 0.35:  # a poster or a canvas
        return [(box(x, y, (0, rng.choice([0.001, 0.001, 0.03]))), stage.material(Surface.PICTURE))]
    rim, mount = rng.uniform(0.012, 0.06), rng.choice([0.0, 0.15 * min(width, height)])
    print_ = box((x[0] + mount, x[1] - mount), (mount, height - mount), (0, 0.009))
    return [
        (frame(x, y, (0, rng.uniform(0.015, 0.05)), rim), joinery(stage)),
        (
            box((x[0] + 0.005, x[1] - 0.005), (0.005, height - 0.005), (0, 0.008)),
            stage.material(Surface.PAINT),
        ),
        (print_, stage.material(Surface.PICTURE)),
    ]


def cabinet(stage: Stage, width: float, height: float, depth: float, material: int) -> Parts:
    """A carcass with plain or panelled fronts and handles."""
    rng = stage.rng
    columns = np.linspace(-width / 2, width / 2, max(1, round(width / rng.uniform(0.4, 0.7))) + 1)
    rows = np.linspace(0.06, height, rng.choice([2, 2, 3, 4]))
    body, handles = [box((-width / 2, width / 2), (0, height), (0, depth))], []
    panelled, grip = rng.random() < 0.6, rng.uniform(0.012, 0.09)
    for left, right in zip(columns[:-1] + 0.004, columns[1:] - 0.004, strict=True):
        for bottom, top in zip(rows[:-1] + 0.004, rows[1:] - 0.004, strict=True):
            body.append(box((left, right), (bottom, top), (depth, depth + 0.015)))
            if panelled:
                body.append(
                    frame((left, right), (bottom, top), (depth + 0.015, depth + 0.027), 0.05)
                )
            x, y = (left + right) / 2, bottom + 0.8 * (top - bottom)
            handles.append(box((x - grip, x + grip), (y, y + 0.018), (depth + 0.03, depth + 0.05)))
    return [(join(body), material), (join(handles), stage.material(Surface.OBJECT))]


def shelves(stage: Stage, width: float, height: float) -> Parts:
    """Boards, with or without a case, and runs of books."""
    rng = stage.rng
    depth, x = rng.uniform(0.18, 0.36), (-width / 2, width / 2)
    levels = np.arange(0.04, height - 0.25, rng.uniform(0.3, 0.45))
    boards = [box(x, (y - 0.03, y), (0, depth)) for y in levels]
    if rng.random() < 0.6:
        boards.append(frame((x[0] - 0.02, x[1] + 0.02), (0, height), (0, depth + 0.004), 0.025))
    parts = [(join(boards), joinery(stage))]
    covers = [stage.material(pick(rng, [Surface.OBJECT, Surface.PICTURE])) for _ in range(7)]
    for y in levels:
        left = rng.uniform(x[0], x[1] - 0.3 * width)
        for _ in range(rng.integers(0, 24)):
            right = left + rng.uniform(0.015, 0.055)
            if right < x[1]:
                book = box(
                    (left, right),
                    (y, y + rng.uniform(0.16, 0.26)),
                    (0, depth * rng.uniform(0.6, 0.9)),
                )
                parts.append((book, pick(rng, covers)))
            left = right + 0.002
    return parts


def curtain(stage: Stage, width: float, height: float) -> Mesh:
    rng = stage.rng
    folds = max(2.0, width * rng.uniform(4, 10))
    down, across = np.mgrid[0:1:10j, 0 : 1 : int(folds * 9) * 1j]
    phase = 2 * np.pi * folds * across + 1.6 * smooth_noise(rng, across.shape, (2, int(folds) + 1))
    depth = rng.uniform(0.015, 0.05) * np.sin(phase) * (0.6 + 0.4 * down)
    return sheet((across - 0.5) * width, (1 - down) * height, depth)


def draped(stage: Stage, width: float, height: float, depth: float) -> Mesh:
    """Wrinkled cloth over a block, centred on the origin: a duvet, a tablecloth or a heap."""
    rng = stage.rng
    u, v = np.mgrid[-1:1:72j, -1:1:72j]
    # The outer part of the grid hangs down the sides.
    x, z = np.tanh(1.5 * u**3 + u), np.tanh(1.5 * v**3 + v)
    fall = np.clip((np.maximum(np.abs(u), np.abs(v)) - 0.68) / 0.32, 0, 1) ** 1.6
    crease = wrinkles(rng, 72) * rng.uniform(0.008, 0.06)
    flare = 1 + 1.5 * crease * fall
    return sheet(
        x * flare * width / 2, height * (1 - fall) + crease * (1 - fall), z * flare * depth / 2
    )


def cushion(stage: Stage, side: float) -> Mesh:
    rng = stage.rng
    size = (side * rng.uniform(1, 1.5), side * rng.uniform(0.25, 0.4), side)
    return blob(rng, size, rng.uniform(2.6, 4), rng.uniform(0.03, 0.18))


def bed(stage: Stage, width: float, depth: float) -> Parts:
    rng = stage.rng
    height, back = rng.uniform(0.45, 0.7), -depth / 2
    parts = [
        (draped(stage, width, height, depth), stage.material(Surface.FABRIC)),
        (
            box((-width / 2, width / 2), (0, rng.uniform(0.8, 1.4)), (back, back + 0.07)),
            joinery(stage),
        ),
    ]
    for index in range(rng.integers(1, 6)):
        position = (rng.uniform(-0.33, 0.33) * width, height + 0.14, back + 0.22 + 0.07 * index)
        pillow = cushion(stage, rng.uniform(0.35, 0.5))
        pillow = pillow.placed(position, rng.normal(0, 0.2), rng.uniform(0.3, 1.3))
        parts.append((pillow, stage.material(Surface.FABRIC)))
    return parts


def vase(stage: Stage, height: float) -> Parts:
    rng = stage.rng
    radii = np.exp(0.35 * smooth_noise(rng, (1, 14), (1, 4))[0]) * height * rng.uniform(0.15, 0.45)
    heights = np.linspace(0, height, 14)
    mesh = lathe([*radii, radii[-1] * 0.85, 0], [*heights, height, height * 0.8])
    return [(mesh, stage.material(Surface.OBJECT))]


def plant(stage: Stage, height: float) -> Parts:
    rng = stage.rng
    length = height * rng.uniform(0.08, 0.3)
    along, across = np.mgrid[0:1:6j, -1:1:3j]
    half_width = np.sin(np.pi * (0.04 + 0.92 * along)) * length * rng.uniform(0.08, 0.4)
    droop = -rng.uniform(0.1, 0.5) * length * along**2 + 0.25 * half_width * np.abs(across)
    leaf = sheet(across * half_width, droop, along * length)
    foliage = []
    for _ in range(rng.integers(3, 9)):
        yaw, lean, reach = rng.uniform(0, 7), rng.uniform(0, 0.6), height * rng.uniform(0.45, 0.8)
        sprig = [box((-0.003, 0.003), (0, reach), (-0.003, 0.003))]
        for _ in range(int(rng.uniform(1, 2.2) * height / length)):
            spot = (0, reach * rng.uniform(0.3, 1), 0)
            sprig.append(
                leaf.placed(spot, rng.uniform(0, 7), rng.normal(-0.2, 0.5), rng.normal(0, 0.4))
            )
        foliage.append(join(sprig).placed((0, 0.2 * height, 0), yaw, lean))
    return [*vase(stage, 0.27 * height), (join(foliage), stage.material(Surface.LEAF))]


def tree(stage: Stage, height: float) -> Parts:
    """A trunk that forks, and a cloud of leaves round each branch's end."""
    rng = stage.rng
    fork, spread = np.array([0, height * rng.uniform(0.1, 0.4), 0]), height * rng.uniform(0.1, 0.25)
    tips = rng.normal([0, 0.65 * height, 0], [spread, 0.15 * height, spread], (9, 3))
    limbs = [tube(np.array([(0, -0.3, 0), fork, tip]), 0.018 * height) for tip in tips]
    centres = tips[:, None] + normalise(rng.normal(size=(9, 260, 3))) * spread * 0.8
    leaves = centres.reshape(-1, 1, 3) + rng.normal(0, 0.018 * height, (9 * 260, 3, 3))
    return [
        (join(limbs), stage.material(Surface.WOOD)),
        (Mesh.from_corners(leaves), stage.material(Surface.LEAF)),
    ]


def stairs(stage: Stage, width: float, depth: float) -> Parts:
    """A flight that rises along x, with a balustrade on its open side."""
    rng = stage.rng
    count = int(width / 0.26)
    run, rise, solid = width / count, rng.uniform(0.17, 0.2), rng.random() < 0.6
    treads, body, near = [], [], (depth / 2 - 0.06, depth / 2 - 0.03)
    for step in range(count):
        left, top = step * run - width / 2, (step + 1) * rise
        treads.append(
            box((left - 0.03, left + run), (top - 0.04, top), (-depth / 2, depth / 2 + 0.02))
        )
        body.append(
            box(
                (left, left + run),
                (0 if solid else top - rise - 0.04, top - 0.04),
                (-depth / 2, depth / 2),
            )
        )
        body += [box((x, x + 0.03), (top, top + 0.85), near) for x in (left, left + run / 2)]
    rail = box((0, np.hypot(width, count * rise)), (0, 0.1), (near[0] - 0.015, near[1] + 0.015))
    treads.append(rail.placed((-width / 2, 0.9, 0), roll=np.arctan2(rise, run)))
    return [(join(treads), joinery(stage)), (join(body), joinery(stage))]
