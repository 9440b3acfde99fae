"""Where each point of a shot from `unshade synth --moving camera` really goes."""

import json
from pathlib import Path

import cv2
import numpy as np

from unshade.core.geometry import normalise
from unshade.datasets.views import VIEW_SUFFIX, Surface, View

QUAD_RADIUS = 30  # pixels


class Truth:
    def __init__(self, views: Path, scene: str):
        self.views, self.scene = views, scene
        self.poses = json.loads((views / f"{scene}.cameras.json").read_bytes())["cameras"]
        self.first = self.view(0)
        self.centre = np.array(self.first.depth.shape[::-1]) / 2

    def view(self, frame):
        return View.load(self.views / f"{self.scene}-{frame}{VIEW_SUFFIX}")

    def points(self, frame):
        """Each pixel's place in the world, [H, W, 3]."""
        depth, pose = self.view(frame).depth.astype(float), self.poses[frame]
        rows, columns = np.indices(depth.shape) + 0.5
        x, y = (columns - self.centre[0]), (self.centre[1] - rows)
        rays = np.dstack([x / self.first.focal, y / self.first.focal, -np.ones_like(x)])
        return (rays * depth[..., None]) @ pose["axes"] + pose["position"]

    def project(self, points, frame):
        """Their x and y from the picture's corner, and their depth."""
        seen = (points - self.poses[frame]["position"]) @ np.transpose(self.poses[frame]["axes"])
        depth = np.maximum(-seen[..., 2:], 1e-6)
        return self.centre + seen[..., :2] * [1, -1] * self.first.focal / depth, depth[..., 0]

    def carried(self, layer, frame):
        """A layer of the frame before as this frame would see it, and where it was in view."""
        at, depth = self.project(self.points(frame), frame - 1)
        at = (at - 0.5).astype(np.float32)
        before = cv2.remap(
            self.view(frame - 1).depth.astype(np.float32), at, None, cv2.INTER_LINEAR
        )
        seen = cv2.erode((np.abs(before / depth - 1) < 0.01).astype(np.uint8), np.ones((3, 3)))
        return cv2.remap(layer, at, None, cv2.INTER_CUBIC), seen > 0

    def quads(self):
        """The world corners [4, 3] of a square amid each large flat surface that stays in view."""
        view, points, last = self.first, self.points(0), len(self.poses) - 1
        at, depth = self.project(points, last)
        there = cv2.remap(
            self.view(last).depth.astype(np.float32), at.astype(np.float32), None, cv2.INTER_NEAREST
        )
        stays = (np.abs(there / depth - 1) < 0.02) & (
            view.surfaces[view.materials[..., 0]] != Surface.BACKDROP
        )
        normals = normalise(view.normals.astype(float)) @ self.poses[0]["axes"]
        for axis in np.vstack([np.eye(3), -np.eye(3)]):
            facing, level = stays & (normals @ axis > 0.999), points @ axis
            if facing.any():
                flat = facing & (np.abs(level - np.median(level[facing])) < 0.01)
                room = cv2.distanceTransform(np.pad(flat, 1).astype(np.uint8), cv2.DIST_C, 3)[
                    1:-1, 1:-1
                ]
                row, column = np.unravel_index(room.argmax(), room.shape)
                if (radius := min(QUAD_RADIUS, int(room.max()) - 1)) >= QUAD_RADIUS / 2:
                    rows, columns = radius * np.array([[-1, -1, 1, 1], [-1, 1, 1, -1]])
                    yield points[row + rows, column + columns]
