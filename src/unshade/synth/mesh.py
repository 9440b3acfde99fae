"""Triangle soups: the one form that models and generated shapes share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.transform import Rotation

from unshade.core.arrays import Array
from unshade.core.geometry import normalise

CREASE_COSINE = np.cos(np.radians(38))


@dataclass(frozen=True)
class Mesh:
    corners: Array  # [F, 3, 3] positions
    normals: Array  # [F, 3, 3] per corner; either side of the face
    uv: Array  # [F, 3, 2]

    @classmethod
    def from_corners(cls, corners: Array, uv: Array | None = None, smooth: bool = False) -> Self:
        corners = np.asarray(corners, np.float32)
        flat = np.repeat(normalise(face_cross(corners))[:, None], 3, axis=1)
        if uv is None:
            uv = np.zeros((len(corners), 3, 2))
        return cls(corners, _creased_normals(corners) if smooth else flat, uv.astype(np.float32))

    def placed(
        self,
        position: ArrayLike = (0, 0, 0),
        yaw: float = 0,
        pitch: float = 0,
        roll: float = 0,
        scale: ArrayLike = 1,
    ) -> Self:
        """Scale, turn about z, x and y in that order (radians), then move."""
        turn = Rotation.from_euler("zxy", [roll, pitch, yaw]).as_matrix().T.astype(np.float32)
        stretch = np.broadcast_to(np.asarray(scale, np.float32), 3)[:, None]
        corners = self.corners.reshape(-1, 3) @ (stretch * turn) + np.asarray(position, np.float32)
        normals = normalise(self.normals.reshape(-1, 3) @ (turn / stretch))
        return replace(self, corners=corners.reshape(-1, 3, 3), normals=normals.reshape(-1, 3, 3))


def join(meshes: list[Mesh]) -> Mesh:
    return Mesh(
        np.concatenate([mesh.corners for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([mesh.uv for mesh in meshes]),
    )


def bounds(meshes: Iterable[Mesh]) -> Array:  # [2, 3] low and high corner
    axes = np.concatenate([mesh.corners for mesh in meshes]).reshape(-1, 3).T
    return np.array([(axis.min(), axis.max()) for axis in axes]).T


def face_cross(corners: Array) -> Array:  # [F, 3] along the normal, twice the area long
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _creased_normals(corners: Array) -> Array:
    """Average the faces that meet at each corner, except across creases."""
    cross = face_cross(corners)
    unit = normalise(cross)
    cells = np.round(corners.reshape(-1, 3) / (np.ptp(corners) * 2e-6 + 1e-12)).astype(np.int64)
    _, vertex = np.unique(cells @ np.array([1, 1 << 20, 1 << 40]), return_inverse=True)
    count = len(vertex)
    at_vertex = sparse.csr_array((np.ones(count, bool), (np.arange(count), vertex)))
    corner, other = (at_vertex @ at_vertex.T).nonzero()
    cosine = np.einsum("ij,ij->i", unit[corner // 3], unit[other // 3])
    # Models often mix their windings, so a neighbour may point the other way.
    weight = np.sign(cosine) * (np.abs(cosine) > CREASE_COSINE)
    summed = sparse.csr_array((weight, (corner, other // 3)), (count, len(cross))) @ cross
    return normalise(summed).reshape(-1, 3, 3).astype(np.float32)
