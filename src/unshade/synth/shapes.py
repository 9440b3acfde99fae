"""Generated geometry."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from unshade.core.arrays import Array
from unshade.core.chance import smooth_noise
from unshade.core.geometry import normalise
from unshade.synth.mesh import Mesh

_CUBE_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)), np.float32)
_CUBE_SIDES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
_UNIT_CUBE = Mesh.from_corners(_CUBE_CORNERS[_CUBE_SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)])


def box(x: tuple[float, float], y: tuple[float, float], z: tuple[float, float]) -> Mesh:
    low, high = np.array([x, y, z], np.float32).T
    return Mesh(_UNIT_CUBE.corners * (high - low) + low, _UNIT_CUBE.normals, _UNIT_CUBE.uv)


def rounded_box(
    x: tuple[float, float], y: tuple[float, float], z: tuple[float, float], radius: float
) -> Mesh:
    """A ball cut into eighths and pulled apart."""
    low, high = np.array([x, y, z], np.float32).T
    radius = min(radius, float((high - low).min()) / 2)
    down = np.radians([0, 0, 30, 60, 90, 90, 120, 150, 180, 180])[:, None]
    steps = np.arange(17)
    quarter, around = steps // 4 % 4, np.radians(steps // 4 * 90 + steps % 4 * 30)
    outward = np.broadcast_arrays(
        np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)
    )
    rim = np.array([0, *[1] * 8, 0])[:, None]  # the first and last rows close the top and bottom
    corner = np.broadcast_arrays(
        rim * np.array([1, -1, -1, 1])[quarter],
        np.repeat([1, -1], 5)[:, None],
        rim * np.array([1, 1, -1, -1])[quarter],
    )
    normals = np.stack(outward, -1)
    grid = (low + high) / 2 + np.stack(corner, -1) * ((high - low) / 2 - radius) + radius * normals
    return _grid_mesh(grid, normals)


def tube(path: ArrayLike, radius: float) -> Mesh:
    """A round bar through points [N, 3], with its bends eased."""
    points = np.asarray(path, float)
    if len(points) > 2:
        eased = points[:-1, None] + np.diff(points, axis=0)[:, None] * np.array([[0.12], [0.88]])
        points = np.vstack([points[:1], eased.reshape(-1, 3), points[-1:]])
    along = normalise(np.gradient(points, axis=0))
    side = normalise(np.cross(along, [0.57, 0.31, 0.76]))
    angle = np.linspace(0, 2 * np.pi, 7)[:, None]
    normals = side[:, None] * np.cos(angle) + np.cross(along, side)[:, None] * np.sin(angle)
    return _grid_mesh(points[:, None] + radius * normals, normals)


def spandrels(x: tuple[float, float], y: tuple[float, float], z: tuple[float, float]) -> Mesh:
    """What is left of a box when an arch as wide and as high is cut out of it."""
    angle = np.linspace(0, np.pi, 21)
    arc, top = y[0] + (y[1] - y[0]) * np.sin(angle), np.full(21, y[1] + 1e-3)
    across = (x[0] + x[1] + (x[1] - x[0]) * np.cos(angle)) / 2
    grid = np.broadcast_arrays(across, np.array([top, arc, arc, top]), np.repeat(z, 2)[:, None])
    return Mesh.from_corners(_grid_triangles(np.stack(grid, -1)), smooth=True)


def _grid_mesh(grid: Array, normals: Array) -> Mesh:
    corners = _grid_triangles(grid)
    return Mesh(corners, _grid_triangles(normals), np.zeros((len(corners), 3, 2), np.float32))


def _grid_triangles(grid: Array) -> Array:  # [R, C, 3] -> [F, 3, 3]
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3).astype(np.float32)


def sheet(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Mesh:
    """A smooth surface through a grid of points."""
    grid = np.stack(np.broadcast_arrays(x, y, z), axis=-1)
    return _grid_mesh(
        grid, normalise(np.cross(np.gradient(grid, axis=0), np.gradient(grid, axis=1)))
    )


def lathe(radii: ArrayLike, heights: ArrayLike, sides: int = 20) -> Mesh:
    """A profile turned about the y axis."""
    angle = np.linspace(0, 2 * np.pi, sides + 1)
    radius, height = np.asarray(radii)[:, None], np.asarray(heights)[:, None]
    grid = np.broadcast_arrays(radius * np.cos(angle), height, radius * np.sin(angle))
    return Mesh.from_corners(_grid_triangles(np.stack(grid, axis=-1)), smooth=True)


def extrusion(x: tuple[float, float], heights: ArrayLike, depths: ArrayLike) -> Mesh:
    """A profile in y and z, drawn along x."""
    grid = np.broadcast_arrays(
        np.array(x), np.asarray(heights)[:, None], np.asarray(depths)[:, None]
    )
    return Mesh.from_corners(_grid_triangles(np.stack(grid, axis=-1)), smooth=True)


def blob(rng: np.random.Generator, size: ArrayLike, squareness: float, lumps: float) -> Mesh:
    """Anything from a ball or a rock to a cushion, centred on the origin."""
    down, around = np.mgrid[0.01 : np.pi - 0.01 : 20j, 0 : 2 * np.pi : 33j]
    unit = np.stack(
        [np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], -1
    )
    waves = np.sin(unit @ rng.normal(0, 3.5, (3, 8)) + rng.uniform(0, 7, 8)).mean(-1)
    radius = (1 + lumps * waves) / np.linalg.norm(unit, ord=squareness, axis=-1)
    return sheet(*np.moveaxis(unit * radius[..., None] * np.asarray(size) / 2, -1, 0))


def wrinkles(rng: np.random.Generator, side: int) -> Array:  # [side, side], about -1..1
    """Creased cloth: ridges where long, smooth waves cross zero."""
    height = np.zeros((side, side), np.float32)
    for cells in (3, 5, 8):
        stretch = rng.permutation([cells, round(cells * rng.uniform(1, 2.2))])
        wave = smooth_noise(rng, (side, side), (int(stretch[0]), int(stretch[1])))
        height += (0.7 - np.sqrt(wave**2 + 0.04)) * 2.5 / cells
    return height
