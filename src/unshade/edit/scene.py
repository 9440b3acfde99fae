"""A photo's layers, with the smaller copies and the analyses that edits share."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from unshade.core.decomposition import Decomposition
from unshade.core.geometry import normalise
from unshade.core.resample import resize, size_within

OVERVIEW_PIXELS = 512 * 384
REMEMBERED = 32


class Scene:
    """Keep one in place of the layers to render many recipes; they must not change meanwhile.

    Analyses run on the overview, whatever size is rendered, so a draft agrees with the export.
    """

    def __init__(self, layers: Decomposition) -> None:
        self.layers = layers
        self._results: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.RLock()

    @property
    def overview(self) -> Decomposition:
        return self.within(OVERVIEW_PIXELS)

    def within(self, pixels: int) -> Decomposition:
        size = size_within(self.layers.image.shape, pixels)
        if size == self.layers.image.shape[:2]:
            return self.layers
        # From the next size up, so that a new size of draft never goes back to a huge photo.
        source = self.within(OVERVIEW_PIXELS) if pixels < OVERVIEW_PIXELS else self.layers
        return self.once(_shrunk, source, size)

    def once[Result](self, analysis: Callable[..., Result], *arguments: Hashable) -> Result:
        """The result of a call, remembered while it stays among the most recently used."""
        key = (analysis, *arguments)
        with self._lock:
            if key not in self._results:
                self._results[key] = analysis(*arguments)
                if len(self._results) > REMEMBERED:
                    self._results.popitem(last=False)
            self._results.move_to_end(key)
            return self._results[key]


def _shrunk(layers: Decomposition, size: tuple[int, int]) -> Decomposition:
    image, albedo, shading, normals = (
        resize(layer, *size)
        for layer in (layers.image, layers.albedo, layers.shading, layers.normals)
    )
    alpha = None if layers.alpha is None else resize(layers.alpha, *size)
    return Decomposition(
        image, albedo, shading, normalise(normals), alpha, layers.profile, layers.origin
    )
