"""Whether frames show one scene, and from one place, however the light differs between them."""

from collections.abc import Iterable, Sequence

import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import luminance
from unshade.core.filters import blur, slopes
from unshade.core.resample import size_within
from unshade.io.photo import Photo
from unshade.pipeline import shrink

PIXELS, TILES = 512 * 384, 3
SMALLEST_TILE = 12
STILL = 0.7  # pixels at that size
CLEAR_PEAK = 7  # standard deviations of the correlation
REAL_EDGE, ALIKE = 0.35, 0.4  # a strength in `edges`, and a correlation of them in place


def log_grey(linear: Array) -> Array:  # [h, w, 3] -> [h, w]
    """With a toe set by the picture's own level, so that exposure makes no difference."""
    grey = np.maximum(luminance(linear), 0)
    return np.log(grey + np.float32(0.03 * np.percentile(grey[::4, ::4], 95) + 1e-6))


def edges(photo: Photo) -> Array:  # [h, w] complex64
    """Edges by doubled angle, which stays the same when the light makes the other side brighter."""
    grey = log_grey(shrink(photo, size_within(photo.linear.shape, PIXELS)))
    across, down = slopes(blur(grey, 0.8))
    slope = across + 1j * down
    return slope * slope / (np.abs(slope) ** 2 + 0.02**2)


def shifts(first: Array, second: Array) -> Array:
    """How far each tile with edges moved, in pixels. NaN where it has no match."""
    if not _comparable(first, second):
        return np.array([np.nan])
    return np.array([_shift(a, b) for a, b in _busy_tiles(first, second)])


def is_fixed(frames: Sequence[Array]) -> bool:
    """Given the `edges` of frames from all over a clip. Those too dark to tell are left out."""
    reference = max(frames, key=lambda frame: np.median(np.abs(frame)) + np.abs(frame).mean())
    still = moved = lost = 0
    for frame in frames:
        if frame is not reference and len(found := shifts(reference, frame)):
            if not len(matched := found[np.isfinite(found)]):
                lost += 1
            elif (matched < STILL).mean() >= 0.5:
                still += 1
            else:
                moved += 1
    return moved <= 0.15 * still and lost <= 0.5 * still


def is_one_shot(neighbours: Iterable[tuple[Photo, Photo]]) -> bool:
    """Whether most pairs show the same things in every tile, and some are no mere copies."""
    changes, whole = False, []
    for before, after in neighbours:
        if not _comparable(first := edges(before), second := edges(after)):
            return False
        verdicts = [_same_things(a, b) for a, b in _busy_tiles(first, second)]
        same, other = verdicts.count(True), verdicts.count(False)
        if not same or other > same / 3:
            return False
        whole.append(not other)
        changes = changes or not np.array_equal(before.linear, after.linear)
    return changes and bool(np.mean(whole) > 0.6)


def _comparable(first: Array, second: Array) -> bool:
    return first.shape == second.shape and min(first.shape) >= TILES * SMALLEST_TILE


def _busy_tiles(first: Array, second: Array) -> list[tuple[Array, Array]]:
    pairs = zip(_tiles(first), _tiles(second), strict=True)
    return [(a, b) for a, b in pairs if min(np.abs(a).mean(), np.abs(b).mean()) > 0.02]


def _same_things(first: Array, second: Array) -> bool | None:
    """None if a tile cannot tell: a plain wall has only noise, and a lone line gives no peak."""
    if np.isfinite(_shift(first, second)):
        return True
    # Noise points every way, so a blur cancels it.
    a, b = (blur(np.dstack([tile.real, tile.imag]), 2.5) for tile in (first, second))
    plain = min(np.percentile(np.linalg.norm(x, axis=2), 99) for x in (a, b)) < REAL_EDGE
    alike = np.vdot(a, b) > ALIKE * np.linalg.norm(a) * np.linalg.norm(b)
    return None if plain or alike else False


def _tiles(field: Array) -> list[Array]:
    return [tile for row in np.array_split(field, TILES) for tile in np.array_split(row, TILES, 1)]


def _shift(first: Array, second: Array) -> float:
    """Phase correlation, only partly whitened so that noise does not drown the edges."""
    window = np.outer(*(np.hanning(side) ** 0.5 for side in first.shape)).astype(np.float32)
    a, b = (np.fft.fft2((tile - tile.mean()) * window) for tile in (first, second))
    cross = a * b.conj()
    scores = np.fft.fftshift(np.fft.ifft2(cross / (np.abs(cross) + 1e-9) ** 0.7).real)
    peak = np.array(np.unravel_index(scores.argmax(), scores.shape))
    if scores.max() < CLEAR_PEAK * scores.std():
        return np.nan
    around = np.roll(scores, tuple(1 - peak), (0, 1))[:3, :3].clip(0)
    centre = np.array([around.sum(1) @ [-1, 0, 1], around.sum(0) @ [-1, 0, 1]]) / around.sum()
    return float(np.hypot(*(peak + centre - np.array(scores.shape) // 2)))
