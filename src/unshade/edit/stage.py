"""What a step may look at while it prepares its operation."""

from collections.abc import Callable
from typing import NamedTuple

from unshade.edit.band import Band
from unshade.edit.perspective import Camera, estimate_camera, focal_length
from unshade.edit.scene import Scene


class Stage(NamedTuple):
    scene: Scene
    field_of_view: float | None
    glimpse: Callable[[], Band]  # a thumbnail of the picture after the steps so far

    @property
    def camera(self) -> Camera:
        return camera_of(self.scene, self.field_of_view)


def camera_of(scene: Scene, field_of_view: float | None) -> Camera:
    focal = focal_length(field_of_view) if field_of_view else None
    return scene.once(estimate_camera, scene.overview, focal)
