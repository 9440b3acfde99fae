"""Generated tables and seats, which never repeat. Each stands on the origin and faces +z."""

import itertools

import numpy as np

from unshade.core.chance import log_uniform, pick, smooth_noise
from unshade.datasets.views import Surface
from unshade.synth.mesh import Mesh, join
from unshade.synth.props import cushion, frame, joinery
from unshade.synth.shapes import box, lathe, rounded_box, sheet, tube
from unshade.synth.stage import Parts, Stage


def _turned(rng: np.random.Generator, radius: float, height: float) -> Mesh:
    swell = np.exp(0.3 * smooth_noise(rng, (1, 16), (1, int(rng.integers(2, 10))))[0])
    return lathe(radius * swell, np.linspace(0, height, 16), 10)


def _legs(rng: np.random.Generator, x: float, z: float, height: float) -> Mesh:
    """Under a top that reaches to ±x and ±z."""
    half, splay, style = log_uniform(rng, 0.009, 0.03), rng.uniform(0.95, 1.2), rng.random()
    x, z = x - 0.04, z - 0.04
    feet = list(itertools.product((-x, x), (-z, z)))
    if style < 0.45:
        square = box((-half, half), (0, height), (-half, half))
        leg = square if style < 0.3 else _turned(rng, half + 0.005, height)
        pieces = [leg.placed((a, 0, b)) for a, b in feet]
        level = height - 0.04 if rng.random() < 0.6 else 0.35 * height
        rails = frame((-x, x), (-z, z), (-0.025, 0.025), 0.015)
        pieces.append(rails.placed((0, level, 0), pitch=np.pi / 2))
    elif style < 0.7:
        pieces = [tube([(a * splay, 0, b * splay), (a, height, b)], 0.7 * half) for a, b in feet]
    elif style < 0.9:
        hoop = [(height, -z), (0.01, -z), (0.01, z), (height, z)]
        pieces = [tube([(a, *point) for point in hoop], 0.012) for a in (-x, x)]
    else:
        pieces = [box((a - half, a + half), (0, height), (-z, z)) for a in (-x, x)]
    return join(pieces)


def table(stage: Stage, width: float, height: float, depth: float) -> Parts:
    rng = stage.rng
    x, z, under = width / 2, depth / 2, height - rng.uniform(0.02, 0.06)
    surface = joinery(stage)
    support = surface if rng.random() < 0.5 else stage.material(Surface.OBJECT)
    if rng.random() < 0.25:
        top = lathe([0, 1, 1, 0], [under, under, height, height], 32).placed(scale=(x, 1, z))
        foot = lathe([0.5 * min(x, z), 0.5 * min(x, z), 0], [0, 0.02, 0.08])
        return [(top, surface), (join([foot, _turned(rng, 0.05, under)]), support)]
    top = rounded_box((-x, x), (under, height), (-z, z), rng.uniform(0.003, 0.02))
    return [(top, surface), (_legs(rng, x, z, under), support)]


def chair(stage: Stage) -> Parts:
    """About half a metre square."""
    rng = stage.rng
    x, seat, tall = rng.uniform(0.19, 0.24), rng.uniform(0.42, 0.47), rng.uniform(0.35, 0.58)
    wood = joinery(stage)
    cover = (
        wood if rng.random() < 0.4 else stage.material(pick(rng, [Surface.FABRIC, Surface.WOOD]))
    )
    thickness = log_uniform(rng, 0.012, 0.07)
    pad = rounded_box((-x, x), (seat, seat + thickness), (-x, x), 0.03)
    posts = [tube([(a, 0, 0), (a, tall, 0)], 0.013) for a in (0.03 - x, x - 0.03)]
    low, style = tall * rng.uniform(0, 0.65), rng.random()
    if style < 0.35:
        across, up = np.mgrid[-x:x:9j, low:tall:3j]
        back = sheet(across, up, 0.015 + across**2 * rng.uniform(0, 2))
    elif style < 0.65:
        back = rounded_box((-x, x), (low, tall), (0, thickness), 0.03)
    else:
        back = rounded_box((-x, x), (tall - 0.07, tall), (-0.015, 0.015), 0.01)
        bars = np.linspace(-x, x, rng.integers(4, 9))[1:-1]
        posts += [box((a - 0.01, a + 0.01), (0, tall - 0.05), (-0.006, 0.006)) for a in bars]
    lean = -rng.uniform(0, 0.25)
    back, uprights = (part.placed((0, seat, -x), pitch=lean) for part in (back, join(posts)))
    return [(join([pad, back]), cover), (join([uprights, _legs(rng, x, x, seat)]), wood)]


def sofa(stage: Stage, width: float, depth: float, cushions: int = 0) -> Parts:
    """Anything from a cinema seat to a long couch."""
    rng = stage.rng
    x, z, soft = width / 2, depth / 2, rng.uniform(0.025, 0.1)
    foot, arm, tall = (
        rng.uniform(0.03, 0.18),
        min(rng.uniform(0.08, 0.25), 0.12 * width),
        rng.uniform(0.75, 1),
    )
    elbow = rng.uniform(0.5, 0.7)
    body = [rounded_box((-x, x), (foot, 0.3), (-z, z - 0.02), 0.02)]
    body += [rounded_box(a, (foot, elbow), (-z, z), soft) for a in ((-x, arm - x), (x - arm, x))]
    for span in itertools.pairwise(np.linspace(arm - x, x - arm, round(width / 0.75 + 0.1) + 1)):
        body.append(rounded_box(span, (0.3, 0.45), (-z, z), soft))
        back = rounded_box(span, (0, tall - 0.3), (0, 0.25 * depth), soft)
        body.append(back.placed((0, 0.3, 0.1 - z), pitch=-0.18))
    parts = [(join(body), stage.material(Surface.FABRIC)), (_legs(rng, x, z, foot), joinery(stage))]
    for along in rng.uniform(-1, 1, cushions) * (x - arm - 0.2):
        pillow = cushion(stage, rng.uniform(0.3, 0.42))
        pillow = pillow.placed((along, 0.62, 0.4 - z), rng.normal(0, 0.3), rng.uniform(0.9, 1.3))
        parts.append((pillow, stage.material(Surface.FABRIC)))
    return parts


def radiator(stage: Stage, width: float, height: float) -> Parts:
    pitch = stage.rng.uniform(0.04, 0.08)
    rib = rounded_box((0, 0.75 * pitch), (0, height), (0.03, 0.11), 0.015)
    ribs = [rib.placed((x, 0, 0)) for x in np.arange(-0.4 * width, 0.4 * width, pitch)]
    return [(join(ribs), stage.material(Surface.PAINT))]


def books(stage: Stage) -> Parts:
    rng = stage.rng
    levels = np.cumsum([0, *rng.uniform(0.008, 0.04, rng.integers(1, 5))])
    return [
        (
            box((-0.08, 0.08), span, (-0.11, 0.11)).placed(yaw=rng.normal(0, 0.2)),
            stage.material(Surface.PICTURE),
        )
        for span in itertools.pairwise(levels)
    ]
