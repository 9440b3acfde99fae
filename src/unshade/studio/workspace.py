"""The photos and images that the page has sent, within a bound on memory."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

from unshade.edit import Scene
from unshade.edit.images import Artwork, Mask
from unshade.io.spaces import Space
from unshade.models.registry import Choice
from unshade.pipeline import open_layers

PHOTO_BYTES, IMAGE_BYTES, MOST_ITEMS = 2 * 2**30, 2**30, 256
SCENE_OVERHEAD = 200 * 2**20  # its drafts and analyses
FIRST_PHOTO = "first"


class Evicted(Exception):
    """The page still has the file, and sends it again."""


class Shelf[Item]:
    """Drops the least recently used items to stay within its bytes, but never the newest."""

    def __init__(self, budget: int, weigh: Callable[[Item], int]) -> None:
        self.budget, self.weigh = budget, weigh
        self.items: OrderedDict[str, Item] = OrderedDict()
        self._lock, self._reading = threading.Lock(), threading.Lock()

    def __getitem__(self, key: str) -> Item:
        with self._lock:
            if key not in self.items:
                raise Evicted
            self.items.move_to_end(key)
            return self.items[key]

    def add(self, path: Path, read: Callable[[Path], Item], kind: str = "") -> str:
        """Returns a key that depends on the content alone, so that sending it again restores it."""
        with path.open("rb") as file:
            key = kind + hashlib.file_digest(file, "sha256").hexdigest()[:32]
        with self._reading:  # one at a time, or many uploads at once would pass the bound
            item = self.items.get(key) or read(path)
            with self._lock:
                self.items[key] = item
                self.items.move_to_end(key)
                while len(self.items) > MOST_ITEMS or (
                    len(self.items) > 1 and sum(map(self.weigh, self.items.values())) > self.budget
                ):
                    self.items.popitem(last=False)
        return key


class Workspace:
    def __init__(
        self, model: Choice | None = None, space: Space | None = None, photo: Path | None = None
    ) -> None:
        self.model, self.space = model or Choice(), space
        self.model.load()  # a wrong name fails now, not at the first photo
        self.photos = Shelf[Scene](
            PHOTO_BYTES, lambda s: 4 * s.layers.image.nbytes + SCENE_OVERHEAD
        )
        self.images = Shelf[Mask | Artwork](IMAGE_BYTES, lambda image: image.nbytes)
        # The page cannot send the command line's photo again, so that one stays.
        self.first = self.read_scene(photo) if photo else None
        self.first_name = photo.name if photo else None

    def read_scene(self, path: Path) -> Scene:
        return Scene(open_layers(path, self.model, self.space))

    def scene(self, key: str) -> Scene:
        return self.first if self.first and key == FIRST_PHOTO else self.photos[key]
