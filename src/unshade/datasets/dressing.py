"""Gives a rendered view fresh textures. The shading stays, so the labels stay exact."""

from typing import NamedTuple

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.chance import choose, log_uniform
from unshade.core.colour import decode_srgb
from unshade.datasets.palette import surface_colour
from unshade.datasets.textures import TextureAtlas
from unshade.datasets.views import UV_STEPS_PER_METRE, Surface, View

DARKEST, BRIGHTEST = 0.004, 0.95
SMALLEST_DRESSED_AREA = 24  # pixels


class Wardrobe(NamedTuple):
    kinds: dict[str, float]  # odds of each kind of texture; "plain" keeps the rendered albedo
    tile_metres: tuple[float, float]
    recolour: float  # odds of a new colour. Large surfaces keep theirs: it tints the bounces.
    glossy: float


WARDROBES = {
    Surface.BACKDROP: Wardrobe({"plain": 1, "picture": 1}, (2, 5), 0.5, 0),
    Surface.GLOW: Wardrobe({"plain": 1}, (1, 1), 0, 0),
    Surface.WALL: Wardrobe(
        {"plain": 12, "wall": 3.5, "pattern": 2, "tiles": 1, "wood": 1, "material": 0.6},
        (0.5, 2.5),
        0.15,
        0.1,
    ),
    Surface.CEILING: Wardrobe(
        {"plain": 12, "wood": 0.6, "boards": 0.6, "wall": 1}, (0.8, 2.5), 0.1, 0.05
    ),
    Surface.FLOOR: Wardrobe(
        {"plain": 2, "floor": 4, "wood": 3, "boards": 2, "tiles": 1, "fabric": 0.7, "pattern": 0.4},
        (0.7, 3),
        0.2,
        0.55,
    ),
    Surface.GROUND: Wardrobe({"plain": 1, "ground": 8, "floor": 1}, (1, 6), 0.3, 0.15),
    Surface.PAINT: Wardrobe({"plain": 12, "wood": 1, "material": 1}, (0.5, 2), 0.3, 0.35),
    Surface.WOOD: Wardrobe({"plain": 1, "wood": 8}, (0.4, 1.6), 0.4, 0.4),
    Surface.FABRIC: Wardrobe(
        {"plain": 5, "fabric": 2.5, "pattern": 3, "picture": 0.5}, (0.25, 1.5), 0.5, 0.05
    ),
    Surface.PICTURE: Wardrobe({"picture": 5, "painting": 2, "pattern": 3}, (0.4, 1.8), 1, 0.25),
    Surface.LEAF: Wardrobe({"plain": 2, "material": 1}, (0.2, 0.8), 0.5, 0.4),
    Surface.OBJECT: Wardrobe(
        {"plain": 12, "wood": 2, "fabric": 1.5, "material": 1.5, "pattern": 1.2, "picture": 0.6},
        (0.25, 1.5),
        0.3,
        0.35,
    ),
    Surface.TEXTURED: Wardrobe({"plain": 1}, (1, 1), 0, 0.3),
}


# One material's albedo: flat + own * rendered albedo + printed * texture.
LOOK = np.dtype(
    [
        ("mean", "f4", 3),
        ("own", "f4"),
        ("flat", "f4", 3),
        ("printed", "f4", 3),
        ("texture", "i4"),
        ("mapping", "f4", (2, 3)),  # from surface position to tiles
        ("gloss", "f4"),
    ]
)


def plain_looks(view: View) -> Array:  # [M] of LOOK
    table = np.zeros(len(view.colours), LOOK)
    table["mean"], table["own"] = view.colours, 1
    return table


def choose_looks(view: View, atlas: TextureAtlas, rng: np.random.Generator) -> Array:
    table = plain_looks(view)
    areas = np.bincount(view.materials[..., 0].ravel(), minlength=len(table))
    # Some rooms are mostly plain, and some use one texture for all that is of one kind.
    plainness, matching = rng.choice([0, 0, 0.7]), rng.random() < 0.5
    chosen: dict[tuple[Surface, bytes], Array] = {}
    for index in np.flatnonzero(areas >= SMALLEST_DRESSED_AREA):
        surface, colour = Surface(view.surfaces[index]), view.colours[index]
        kind = (surface, colour.tobytes())
        if surface == Surface.BACKDROP and not view.depth.all():
            chosen[kind] = _sky(atlas, rng)
        elif surface not in (Surface.FLOOR, Surface.PICTURE) and rng.random() < plainness:
            continue
        elif not (matching and kind in chosen):
            chosen[kind] = _look(surface, colour, atlas, rng)
        table[index] = chosen[kind]
    return table


def dress(view: View, atlas: TextureAtlas, table: Array) -> tuple[Array, Array, Array]:
    """The main and the second material's linear albedo [H, W, 3], and the gloss strength [H, W]."""
    main, second = view.materials[..., 0].astype(np.intp), view.materials[..., 1]

    def spread(name: str) -> Array:
        return table[name].take(main, axis=0)

    x, y = (view.uv[..., axis] * np.float32(1 / UV_STEPS_PER_METRE) for axis in (0, 1))
    facing = np.maximum(np.abs(view.normals[..., 2]), 25) * np.float32(1 / 127)
    footprint = view.depth.astype(np.float32) / (view.focal * np.sqrt(facing))
    # The backdrop is no surface: its picture hangs in front of the camera.
    outside = (view.surfaces == Surface.BACKDROP).take(main)
    rows, columns = (np.arange(side, dtype=np.float32) / 100 for side in main.shape)
    for plane, value in ((x, columns), (y, rows[:, None]), (footprint, 0.01)):
        np.copyto(plane, value, where=outside)
    a, b, c, d, e, f = (term.take(main) for term in table["mapping"].reshape(-1, 6).T)
    texels = atlas.look_up(
        spread("texture"),
        a * x + b * y + c,
        d * x + e * y + f,
        footprint * np.sqrt(a * a + b * b),
    )
    albedo = spread("flat") + spread("printed") * texels
    albedo += cv2.merge([spread("own")] * 3) * decode_srgb(view.albedo)
    return albedo.clip(DARKEST, BRIGHTEST), table["mean"].take(second, axis=0), spread("gloss")


def _look(
    surface: Surface, rendered: Array, atlas: TextureAtlas, rng: np.random.Generator
) -> Array:
    wardrobe = WARDROBES[surface]
    kind, recolour = choose(rng, wardrobe.kinds), rng.random() < wardrobe.recolour
    gloss = log_uniform(rng, 0.5, 2.2) * (rng.random() < wardrobe.glossy)
    if kind == "plain":
        colour = surface_colour(rng, surface) if recolour else rendered
        return np.array((colour, not recolour, colour * recolour, 0, 0, 0, gloss), LOOK)

    candidates = rng.choice(atlas.of_kind(kind), 1 if recolour else 5)
    texture = candidates[np.abs(np.log(atlas.means[candidates] / rendered)).sum(1).argmin()]
    natural = atlas.means[texture]
    # Partly its own colour, partly the one that the light bounced off.
    pull = 0 if recolour else rng.choice([0.3, 0.7, 1])
    mean = (natural * (rendered / natural) ** pull * log_uniform(rng, 0.85, 1.3)).clip(0.02, 0.85)
    if kind == "picture" and surface != Surface.BACKDROP:  # too few to show only as they are
        mean = (mean * np.exp(rng.normal(0.2, 0.3, 3))).clip(0.02, 0.6)
    contrast = 1 if rng.random() < 0.7 else rng.uniform(0.25, 1)
    upright = kind == "picture" or rng.random() < 0.5
    angle = 0 if upright else rng.choice([np.pi / 2, np.pi / 2, rng.uniform(0, np.pi)])
    metres = log_uniform(rng, *wardrobe.tile_metres) * (0.6 if atlas.sides[texture] <= 128 else 1)
    cos, sin = np.cos(angle) / metres, np.sin(angle) / metres
    mapping = np.array([[cos, -sin, rng.random()], [sin, cos, rng.random()]])
    flat, printed = mean * (1 - contrast), contrast * mean / natural
    return np.array((mean, 0, flat, printed, texture, mapping, gloss), LOOK)


def _sky(atlas: TextureAtlas, rng: np.random.Generator) -> Array:
    """Blue to white, with a much enlarged texture for clouds."""
    texture, cloud = rng.choice(atlas.of_kind("ground")), rng.uniform(0, 0.5)
    mean = 0.85 * np.array([0.25, 0.5, 1]) ** rng.uniform(0, 1.2)
    mapping = np.array([[0.02, 0, 0.1], [0, 0.06, 0.1]])
    flat, printed = mean * (1 - cloud), cloud * mean.min() / atlas.means[texture]
    return np.array((mean, 0, flat, printed, texture, mapping, 0), LOOK)
