"""Samples a stage's sun, sky and lamps for the tracer. Light is irradiance over pi."""

from typing import Any, NamedTuple

import numpy as np

from unshade.synth.backend import dr, mi
from unshade.synth.stage import MAX_LAMPS, SKY_COLUMNS, SKY_ROWS, Lamp, Portal, Stage
from unshade.synth.table import Table

FAR = 1e4


class LightSample(NamedTuple):
    direction: Any
    distance: Any  # how far the way must be clear
    light: Any  # what a surface facing it would receive


class Emitters:
    def __init__(self, stage: Stage) -> None:
        self.sun = Table([stage.sun_direction, (stage.sun_radius, 0, 0)])
        rows = np.arange(SKY_ROWS) * len(stage.sky) // SKY_ROWS
        columns = np.arange(SKY_COLUMNS) * stage.sky.shape[1] // SKY_COLUMNS
        self.sky = Table(stage.sky[rows][:, columns])

        unlit = Lamp((0, 0, 0), (0, 0, 0))
        lamps = [*stage.lamps, *[unlit] * MAX_LAMPS][:MAX_LAMPS]
        self.lamp_position = Table([lamp.position for lamp in lamps])
        self.lamp_intensity = Table([lamp.intensity for lamp in lamps])
        self.lamp_direction = Table([lamp.direction for lamp in lamps])
        self.lamp_shape = Table([(lamp.radius, lamp.clearance, lamp.cone_cosine) for lamp in lamps])

        portals = stage.portals or [Portal((0, 0, 0), (1, 0, 0), (0, 1, 0))]
        areas = np.linalg.norm(
            [np.cross(np.array(p.across), np.array(p.up)) for p in portals], axis=1
        )
        # Equal shares of the total area, so that a uniform pick is nearly by area.
        picks = np.searchsorted(areas.cumsum(), (np.arange(256) + 0.5) / 256 * areas.sum())
        self.portals = Table([(portals[i].corner, portals[i].across, portals[i].up) for i in picks])
        self.portal_density = Table([1 / areas.sum() if stage.portals else 0], 1)
        self.shell = Table([[-FAR] * 3, [FAR] * 3] if stage.shell is None else stage.shell)

    def sample_sun(self, rng: Any) -> LightSample:
        offset = mi.warp.square_to_uniform_sphere(random_pair(rng)) * self.sun[1].x
        return LightSample(dr.normalize(self.sun[0] + offset), mi.Float(FAR), mi.Vector3f(1))

    def sample_sky(self, rng: Any, point: Any, normal: Any) -> LightSample:
        """Through a window, weighted against the chance of bouncing out of it."""
        row = 3 * mi.UInt32(rng.next_float32() * 256)
        across, up = self.portals[row + 1], self.portals[row + 2]
        offset = self.portals[row] + across * rng.next_float32() + up * rng.next_float32() - point
        distance = dr.norm(offset)
        direction = offset / distance
        density = self.sky_density(point, direction)
        bounce_density = dr.maximum(dr.dot(normal, direction), 0) / dr.pi
        light = self.sky_radiance(direction) / (dr.pi * (density + bounce_density))
        return LightSample(direction, distance, dr.select(density > 0, light, 0))

    def sky_radiance(self, direction: Any) -> Any:
        row = dr.safe_acos(direction.y) / dr.pi * (SKY_ROWS - 0.01)
        column = (dr.atan2(direction.x, direction.z) / dr.two_pi + 0.5) * (SKY_COLUMNS - 0.01)
        cell = mi.UInt32(row) * SKY_COLUMNS + mi.UInt32(column)
        return self.sky[dr.minimum(cell, SKY_ROWS * SKY_COLUMNS - 1)]

    def sky_density(self, point: Any, direction: Any) -> Any:
        """The density per solid angle with which `sample_sky` picks a way out of the room."""
        distance, pane = self.way_out(point, direction)
        density = self.portal_density[0] * distance**2 / dr.abs_dot(pane, direction)
        return dr.select(self.portal_density[0] > 0, density, 0)

    def way_out(self, point: Any, direction: Any) -> tuple[Any, Any]:
        """The distance to the shell, and its inward normal there."""
        reach = dr.abs((dr.select(direction > 0, self.shell[1], self.shell[0]) - point) / direction)
        distance = dr.min(reach)
        return distance, dr.select(reach == distance, -dr.sign(direction), 0)

    def sample_lamp(self, rng: Any, point: Any) -> LightSample:
        """One lamp, picked in proportion to its unshadowed light."""
        total, chosen, chosen_weight = mi.Float(0), mi.UInt32(0), mi.Float(1)
        for index in range(MAX_LAMPS):
            offset = self.lamp_position[index] - point
            weight = dr.sum(self._lamp_light(index, offset))
            total += weight
            take = rng.next_float32() * total < weight
            chosen, chosen_weight = (
                dr.select(take, index, chosen),
                dr.select(take, weight, chosen_weight),
            )
        radius, clearance, _ = self.lamp_shape[chosen]
        centre = self.lamp_position[chosen] - point
        offset = centre + radius * mi.warp.square_to_uniform_sphere(random_pair(rng))
        light = self._lamp_light(chosen, centre) * total / chosen_weight
        return LightSample(dr.normalize(offset), dr.maximum(dr.norm(centre) - clearance, 0), light)

    def _lamp_light(self, index: Any, offset: Any) -> Any:
        radius, _, cone_cosine = self.lamp_shape[index]
        alignment = -dr.dot(dr.normalize(offset), self.lamp_direction[index])
        cone = dr.clip((alignment - cone_cosine) * 6, 0, 1)
        return self.lamp_intensity[index] * cone / (dr.squared_norm(offset) + radius**2 + 0.02)


def random_pair(rng: Any) -> Any:
    return mi.Point2f(rng.next_float32(), rng.next_float32())
