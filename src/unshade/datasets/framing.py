"""Takes a smaller picture out of a larger one, as a zoomed and turned camera would have.

A plain crop moves the centre of perspective without saying so, which leaves its normals uncertain
by several degrees. Turning the camera keeps them exact, as far as its focal length is known.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.resample import resize
from unshade.datasets.sample import Size

USUAL_FOCAL = 0.9  # in longer sides, for photos that do not state theirs: 58 degrees
SHARPEST_WARP = 1.5  # source pixels for each new one, beyond which a warp would alias


@dataclass(frozen=True)
class Framing:
    size: Size
    window: tuple[slice, slice] = (slice(None), slice(None))  # the rows and columns that it needs
    warp: Array | None = None  # [3, 3] from a new pixel to the window's, both from their corners
    turn: Array | None = None  # [3, 3] the new camera's axes, as columns
    zoom: float = 1  # source pixels for each new one

    def colours(self, layer: Array) -> Array:
        """`layer` is already cut to the window."""
        if self.warp is None:
            return resize(layer, *self.size[::-1])
        height, width = layer.shape[:2]
        shrink = min(1, SHARPEST_WARP / self.zoom)
        rows, columns = max(1, round(height * shrink)), max(1, round(width * shrink))
        warp = np.diag([columns / width, rows / height, 1]) @ self.warp
        return self._warped(resize(layer, rows, columns), warp, cv2.INTER_LINEAR)

    def normals(self, layer: Array) -> Array:
        """Not of unit length where they were blended."""
        framed = self.colours(layer)
        return framed if self.turn is None else cv2.transform(framed, self.turn.T)

    def numbers(self, layer: Array) -> Array:
        if self.warp is None:
            return cv2.resize(layer, self.size, interpolation=cv2.INTER_NEAREST_EXACT)
        return self._warped(layer, self.warp, cv2.INTER_NEAREST)

    def _warped(self, layer: Array, warp: Array, method: int) -> Array:
        centred = _shift(-0.5, -0.5) @ warp @ _shift(0.5, 0.5)
        flags = method | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            layer, centred, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )


def random_framing(
    shape: tuple[int, ...], size: Size, rng: np.random.Generator, focal: float | None = None
) -> Framing:
    """From about half of the picture to all of it. `focal` is in its pixels."""
    height, width = shape[:2]
    widest = min(width / size[0], height / size[1])
    closest = min(widest, max(0.55 * widest, 1))
    zoom, luck = rng.uniform(closest, widest), rng.random()
    if luck < 0.55 and widest > 1.1:
        focal = focal or USUAL_FOCAL * max(height, width)
        return _turned((width, height), size, focal, zoom, rng)
    off_centre = luck > 0.9  # photos do get cropped
    zoom = zoom if off_centre else rng.choice([closest, widest])
    rows, columns = max(1, round(size[1] * zoom)), max(1, round(size[0] * zoom))
    place = rng.random(2) if off_centre else 0.5
    top, left = np.rint(place * np.array([height - rows, width - columns])).astype(int)
    return Framing(size, (slice(top, top + rows), slice(left, left + columns)))


def _turned(
    source: Size, size: Size, focal: float, zoom: float, rng: np.random.Generator
) -> Framing:
    spare = (np.array(source) - zoom * np.array(size)) / (2 * focal)  # radians, roughly
    yaw, pitch = rng.uniform(-1, 1, 2) * spare
    # A level camera often stays level, as it does in photos of buildings.
    angles = np.array([pitch, yaw, rng.normal(0, 0.06)] if rng.random() < 0.6 else [0, yaw, 0])
    corners = np.array([[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]])
    to_rays = np.linalg.inv(_projection(size, focal / zoom))
    for share in (1, 0.7, 0.4, 0.2, 0):  # as much of the turn as stays within the picture
        turn = cv2.Rodrigues(share * angles)[0]
        warp = _projection(source, focal) @ turn @ to_rays
        reached = warp @ corners
        reached = (reached[:2] / reached[2]).T
        if (reached >= 0).all() and (reached <= source).all():
            break
    (left, top), (right, bottom) = reached.min(0).astype(int), np.ceil(reached.max(0)).astype(int)
    window = slice(top, bottom), slice(left, right)
    return Framing(size, window, _shift(-left, -top) @ warp, turn, zoom)


def _projection(size: Size, focal: float) -> Array:
    """From a ray in camera space to a pixel, counted from the top left corner."""
    return _shift(size[0] / 2, size[1] / 2) @ np.diag([focal, -focal, -1])


def _shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)
