"""Steps that give a surface a new albedo under the light that it had."""

import math
from typing import Any

import numpy as np

from unshade.core.arrays import Array
from unshade.edit.band import Band, Change, Operation, brightness, planes
from unshade.edit.bare_light import bare_light
from unshade.edit.fields import linear_colour
from unshade.edit.perspective import Camera
from unshade.edit.planes import Plane, plane_of_corners, planes_of_normals, quad_to_square
from unshade.edit.sampling import inside_share, project
from unshade.edit.scene import Scene
from unshade.edit.stage import Stage
from unshade.edit.steps import Insert, Recolor, Retexture

DARK = 0.02  # in albedo this low, grain is mostly noise


class LaidTexture(Retexture):
    """A retexture whose planes are settled, as they are on a clip by its first frame."""

    planes: Any  # list[Plane]


def recolour(step: Recolor, stage: Stage) -> Operation:
    colour = linear_colour(step.color).reshape(3, 1, 1)
    light = stage.scene.once(bare_light, stage.scene.overview, step.mask)
    typical = 1.0
    if step.grain:
        before = stage.glimpse()
        weights = step.mask.rows(before.rows, *before.size) + 1e-9
        typical = float(np.average(brightness(before.albedo), weights=weights))

    def apply(band: Band) -> Change:
        shading = light.on(band)
        if not step.grain:
            return Change(colour * shading, shading, colour)
        shading += step.grain * (band.shading - shading)
        grain = ((brightness(band.albedo) + DARK) / (typical + DARK)) ** step.grain
        albedo = colour * np.minimum(grain, 1 / (colour.max() + 1e-9))
        # Gloss has the light's colour. What else the residual holds is the old colour.
        gloss = np.maximum((band.image - band.albedo * band.shading).min(axis=0), 0)
        return Change(albedo * shading + step.grain * gloss, shading, albedo)

    return apply


def planes_for(step: Retexture, scene: Scene, camera: Camera) -> list[Plane]:
    if step.corners:
        return [plane_of_corners(step.corners, camera)]
    return scene.once(planes_of_normals, scene.overview, step.mask, camera)


def retexture(step: Retexture, stage: Stage) -> Operation:
    scene, pyramid = stage.scene, step.texture.tiled
    light = scene.once(bare_light, scene.overview, step.mask)
    laid_already = isinstance(step, LaidTexture) and step.planes
    surfaces = laid_already or planes_for(step, scene, stage.camera)
    cos, sin = (turn(math.radians(step.angle)) / step.size for turn in (math.cos, math.sin))
    to_tiles = np.diag([1, step.texture.aspect, 1]) @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]

    def apply(band: Band) -> Change:
        texels = None
        for to_surface, share in surfaces:
            own = None if texels is None or share is None else band.sample(share) > 0
            if own is None or own.any():
                laid = planes(
                    pyramid.sample(project(to_tiles @ to_surface, band.x, band.y, band.size))
                )
                texels = laid if own is None or texels is None else np.where(own, laid, texels)
        assert texels is not None
        change = _lit(texels, light.on(band))
        return (
            change._replace(image=change.image + step.gloss * band.sample(light.sheen))
            if step.gloss
            else change
        )

    return apply


def insert(step: Insert, stage: Stage) -> Operation:
    # For the whole picture, so that dragging the corners needs no new analysis.
    light = stage.scene.once(bare_light, stage.scene.overview, None)
    homography, pyramid = quad_to_square(step.corners), step.image.single

    def apply(band: Band) -> Change:
        footprints = project(homography, band.x, band.y, band.size)
        change = _lit(planes(pyramid.sample(footprints)), light.on(band))
        cover = inside_share(footprints) * step.opacity
        return change._replace(cover=cover if change.cover is None else cover * change.cover)

    return apply


def _lit(texels: Array, shading: Array) -> Change:  # [3 or 4, h, w] premultiplied
    cover = texels[3] if len(texels) == 4 else None
    albedo = texels if cover is None else texels[:3] / np.maximum(cover, 1e-6)
    return Change(albedo * shading, shading, albedo, cover)
