"""Turns a recipe for a clip's first frame into the same edit on each later one."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import cv2
import numpy as np

from unshade.core.arrays import Array
from unshade.core.decomposition import Decomposition
from unshade.core.filters import disc
from unshade.core.geometry import normalise
from unshade.core.resample import resize
from unshade.edit import Insert, Recipe, Relight, Retexture, Scene
from unshade.edit.images import Mask
from unshade.edit.planes import Plane
from unshade.edit.rendering import check_masks
from unshade.edit.selection import select
from unshade.edit.stage import camera_of
from unshade.edit.steps import LightStep
from unshade.edit.surfaces import LaidTexture, planes_for
from unshade.io.photo import Photo
from unshade.sequence.aligning import view_of
from unshade.sequence.paths import Surface, paths
from unshade.sequence.warps import in_pixels

Points = tuple[tuple[float, float], ...]
COPLANAR = math.cos(math.radians(20))
MOSTLY = 0.7
BESIDE = 0.98  # the most say that anything off a patch has, so that its weights tell it apart
REST = 0.3  # the say of other surfaces, which hold a plain one roughly in place
NEARBY = 0.15  # of the picture's width: further off, a parallel surface may be another one


class Carrier:
    """Every mask, quad and lamp follows the surface that it lay on in the first frame."""

    def __init__(self, recipe: Recipe, first: Decomposition, moving: bool) -> None:
        check_masks(recipe, first)
        scene = Scene(first)
        camera = camera_of(scene, recipe.field_of_view)
        steps = [
            LaidTexture.model_construct(**dict(step), planes=planes_for(step, scene, camera))
            if isinstance(step, Retexture)
            else step
            for step in recipe.steps
        ]
        field_of_view = math.degrees(2 * math.atan(0.5 / camera.focal))
        self.recipe = recipe.model_copy(update={"steps": steps, "field_of_view": field_of_view})
        self.size: tuple[int, int] = first.image.shape[0], first.image.shape[1]
        self.overview = scene.overview
        self.first, self.camera, self.moving = first, camera, moving
        self.surfaces: dict[Hashable, Surface] = {}
        self.motions: dict[Hashable, Array] = {}
        self.now(None)  # asks for every motion, which finds its surface

    def following(self, photos: Iterable[Photo]) -> Iterator[bool]:
        """Each turn goes on to the next of the later frames, and says whether all was found.

        The frames are read some way ahead.
        """
        first = view_of(Photo(self.first.image, self.first.alpha))
        surfaces = list(self.surfaces.values())
        for steps in paths(first, map(view_of, photos), surfaces, self.camera.focal):
            self.motions = {key: s.motion for key, s in zip(self.surfaces, steps, strict=True)}
            yield all(step.found for step in steps)

    def now(self, in_front: Array | None) -> Recipe:
        steps = (self._moved(step) if self.moving else step for step in self.recipe.steps)
        kept = [
            step if in_front is None else self._behind(step, in_front) for step in steps if step
        ]
        return self.recipe.model_copy(update={"steps": kept})

    def _moved(self, step: Any) -> Any:
        """None for a poster that the camera has passed."""
        changes: dict[str, Any] = {
            field: Mask(_warped(self._full(mask), self._of_mask(mask)))
            for field, mask in step
            if isinstance(mask, Mask)
        }
        if isinstance(step, Insert):
            changes["corners"] = self._points(step.corners)
            if not changes["corners"]:
                return None
        if isinstance(step, LaidTexture):
            motion = self._of_mask(step.mask)
            back = np.linalg.inv(motion)
            changes["planes"] = [
                Plane(to_surface @ back, None if share is None else _warped(share, motion))
                for to_surface, share in step.planes
            ]
        if isinstance(step, Relight):
            changes["lights"] = [self._lamp(light) for light in step.lights]
        return step.model_copy(update=changes)

    def _lamp(self, light: Any) -> Any:
        places = {name: value for name, value in light if name in ("position", "target")}
        moved = {name: (self._points((at,)) or (at,))[0] for name, at in places.items()}
        return light.model_copy(update=moved)

    def _behind(self, step: Any, in_front: Array) -> Any:
        """Light falls on a passer too, but new surfaces stay behind it."""
        if isinstance(step, LightStep):
            return step
        clear = 1 - resize(in_front, *self.size).clip(0, 1)
        if not isinstance(step, Insert):
            values = self._full(step.mask)
            return step.model_copy(update={"mask": Mask((values * clear).astype(values.dtype))})
        if step.occluder:
            clear *= 1 - step.occluder.rows(slice(0, self.size[0]), *self.size)
        return step.model_copy(update={"occluder": Mask.read(1 - clear)})

    def _full(self, mask: Mask) -> Array:
        return resize(mask.values, *self.size)

    def _points(self, points: Points) -> Points | None:
        motion = self._motion(points, lambda: _plane_round(points, self.overview))
        moved = np.column_stack([points, np.ones(len(points))]) @ motion.T
        if moved[:, 2].min() < 0.05:
            return None
        return tuple((x / w, y / w) for x, y, w in moved.tolist())

    def _of_mask(self, mask: Mask) -> Array:
        def surface() -> Surface:  # with its outline, which may be all that there is to follow
            height, width = self.overview.normals.shape[:2]
            extent = mask.rows(slice(0, height), height, width)
            normals = self.overview.normals[extent >= extent.max() / 2]
            normal = normalise(np.median(normals, axis=0))
            flat = (normals @ normal > COPLANAR).mean() > MOSTLY
            return Surface(cv2.dilate(extent, disc(3)), extent, extent, normal if flat else None)

        return self._motion(mask, surface)

    def _motion(self, key: Hashable, surface: Callable[[], Surface]) -> Array:
        if key not in self.surfaces:
            self.surfaces[key], self.motions[key] = surface().in_room(self.camera), np.eye(3)
        return self.motions[key]


def _plane_round(points: Points, overview: Decomposition) -> Surface:
    """The points' own patch, and what adjoins it and faces the same way."""
    normals = overview.normals
    height, width = normals.shape[:2]
    pixels = (np.clip(points, -1, 2) * [width, height]).astype(np.int32)
    patch = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), pixels, 1)
    if not (patch := cv2.dilate(patch, disc(3))).any():
        return Surface(np.ones((height, width), np.float32), patch, patch, None)
    normal = normalise(np.median(normals[patch > 0], axis=0))
    _, labels = cv2.connectedComponents(
        ((normals @ normal > COPLANAR) | (patch > 0)).astype(np.uint8)
    )
    extent = np.isin(labels, labels[patch > 0]).astype(np.uint8)
    distance = cv2.distanceTransform(1 - patch, cv2.DIST_L2, 3) / (NEARBY * width)
    weights = np.maximum(cv2.dilate(extent, disc(3)), REST) / (1 + distance**2)
    middle = np.clip(np.mean(points, axis=0), 0, 1)
    own = (select(overview, (middle[0], middle[1])) > 0.5) & (extent > 0) | (patch > 0)
    return Surface(np.maximum(BESIDE * weights, patch), extent, own, normal)


def _warped(field: Array, motion: Array) -> Array:  # [h, w]
    """What touched the first frame's border goes on beyond it."""
    moved = in_pixels(motion, field.shape)
    return cv2.warpPerspective(field, moved, field.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
