"""A path tracer on Mitsuba that keeps the first hit's light apart from its albedo."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from unshade.core.arrays import Array
from unshade.core.colour import LUMINANCE
from unshade.core.geometry import normalise
from unshade.datasets.views import LAMPS, SKY, SUN
from unshade.synth.backend import dr, mi
from unshade.synth.emitters import FAR, Emitters, LightSample, random_pair
from unshade.synth.finishes import Finishes
from unshade.synth.mesh import face_cross, join
from unshade.synth.pixels import Pixels
from unshade.synth.stage import BACKDROP, Camera, Stage
from unshade.synth.table import Table

MAX_BOUNCES = 6
GLOSSY_EVERY = 4  # one path in so many follows the clear coat's lobe
BRIGHTEST_BOUNCE = 3.0  # clamps fireflies
GOLDEN = 0.6180339887
SKIN = 4e-4  # metres between a surface and the rays that leave it


@dataclass(frozen=True)
class Paths:
    """What each pixel's paths found."""

    materials: Array  # [H, W, 2] the commonest, and the next
    coverage: Array  # [H, W] the commonest one's share
    albedo: Array  # [H, W, 3] linear, of that material
    place: Array  # [H, W, 3] its surface position in metres, and its depth
    normals: Array  # [H, W, 3] world space, averaged
    glow: Array  # [H, W, 1]
    grey: Array  # [H, W, 3] the materials' greys, averaged
    noisy: Array  # [4, H, W, 3] each group's light, weighted by the paths' albedo; then the gloss


class Hit(NamedTuple):
    found: Any
    distance: Any
    point: Any  # lifted off the surface
    normal: Any  # of the face, towards the ray
    material: Any
    face: Any
    barycentric: Any


class Tracer:
    def __init__(self, stage: Stage) -> None:
        soup = join([mesh for mesh, _ in stage.meshes])
        counts = [len(mesh.corners) for mesh, _ in stage.meshes]
        material = np.repeat([index for _, index in stage.meshes], counts)
        faces = mi.TensorXu(dr.arange(mi.UInt32, 3 * len(material)), (len(material), 3))
        positions = mi.TensorXf(mi.Float(soup.corners.ravel()), (3 * len(material), 3))
        mesh = mi.Mesh("stage", faces, positions, face_normals=True)
        self.scene = mi.load_dict({"type": "scene", "stage": mesh})
        self.faces = Table(np.column_stack([normalise(face_cross(soup.corners)), material]), 4)
        self.corner_normals, self.corner_uv = Table(soup.normals), Table(soup.uv, 2)

        materials = stage.materials
        self.colours = Table([m.colour for m in materials])
        self.finishes = Finishes(materials)
        self.emitters = Emitters(stage)

    def probe(self, camera: Camera, width: int, height: int) -> tuple[Array, Array]:
        """Distance and material at each pixel's centre: a cheap look before a render."""
        pixel = dr.arange(mi.UInt32, width * height)
        origin, direction, _ = _camera_rays(camera, width, height, pixel, mi.Point2f(0.5))
        hit = self._intersect(origin, direction, mi.Bool(True), coherent=True)
        dr.eval(hit.distance, hit.material)
        return hit.distance.numpy(), hit.material.numpy()

    def trace(
        self, camera: Camera, size: tuple[int, int], samples: int, seed: int, greys: Array
    ) -> Paths:
        """`greys` [M] mark the materials, for the denoiser."""
        width, height = size
        lane = dr.arange(mi.UInt32, width * height * samples)
        pixel, path = lane // samples, lane % samples
        key = dr.opaque(mi.UInt32, seed)
        rng = mi.PCG32(initstate=mi.sample_tea_64(key, lane), initseq=mi.UInt64(1))
        shift = random_pair(mi.PCG32(initstate=mi.sample_tea_64(~key, pixel), initseq=mi.UInt64(2)))
        # Each pixel's paths lie on a lattice, both across the pixel and over the first bounce.
        lattice = mi.Point2f(mi.Float(path) + 0.5, mi.Float(path * 3 % samples) + 0.5) / samples
        spread = shift + mi.Point2f(mi.Float(path) / samples, mi.Float(path) * GOLDEN)

        origin, direction, along_axis = _camera_rays(camera, width, height, pixel, lattice)
        hit = self._intersect(origin, direction, mi.Bool(True), coherent=True)
        position, *axes = _surface_frame(hit)
        normal = self.finishes.bumped(hit.material, position, self._smooth_normal(hit), *axes)
        uv = _interpolate(self.corner_uv, hit)
        albedo = self.finishes.albedo(hit.material, position, uv, self.colours[hit.material])
        glossy = (path + pixel) % GLOSSY_EVERY == 0
        light, gloss = self._shade(rng, hit, normal, -direction, glossy, spread - dr.floor(spread))

        # Where the sky shows, a window has its pane's geometry and open air faces the camera.
        to_pane, pane = self.emitters.way_out(origin, direction)
        indoors = to_pane < FAR / 2
        facing = dr.select(indoors, pane, Table(camera.axes())[2])
        normal = dr.select(hit.found, normal, facing)
        depth = dr.select(hit.found, hit.distance, dr.select(indoors, to_pane, 0)) * along_axis
        weight = dr.select(hit.found, dr.mean(albedo), 0)
        grey = Table(greys, 1)[hit.material]
        dr.eval(normal, gloss, light, weight, albedo, position, depth, grey, hit.material)

        pixels = Pixels(height, width, samples)
        main, second, is_main = pixels.two_commonest(hit.material)
        on_main = dr.select(is_main, mi.Float(1), 0)
        glow = self.finishes.glow[hit.material]
        noisy = [*(pixels.weighted(group, weight) for group in light), [*map(pixels.mean, gloss)]]
        rest = pixels.image([main, second, *map(pixels.mean, (on_main, glow))])
        return Paths(
            materials=rest[..., :2].astype(np.uint16),
            coverage=rest[..., 2],
            glow=rest[..., 3:],
            albedo=pixels.image(pixels.weighted(albedo, on_main)),
            place=pixels.image(pixels.weighted([*position, depth], on_main)),
            normals=pixels.image([*map(pixels.mean, normal)]),
            grey=pixels.image([pixels.mean(grey)] * 3),
            noisy=np.stack([*map(pixels.image, noisy)]),
        )

    def _intersect(self, origin: Any, direction: Any, active: Any, coherent: bool = False) -> Hit:
        ray = mi.Ray3f(origin, direction)
        found = self.scene.ray_intersect_preliminary(ray, coherent=coherent, active=active)
        valid = found.is_valid() & active
        face = dr.select(valid, found.prim_index, 0)
        x, y, z, material = self.faces[face]
        normal = dr.mulsign(mi.Vector3f(x, y, z), -dr.dot(mi.Vector3f(x, y, z), direction))
        distance = dr.select(valid, found.t, FAR)
        point = origin + distance * direction + normal * SKIN
        material = dr.select(valid, mi.UInt32(material), BACKDROP)
        return Hit(valid, distance, point, normal, material, face, found.prim_uv)

    def _smooth_normal(self, hit: Hit) -> Any:
        normal = dr.normalize(_interpolate(self.corner_normals, hit))
        agreement = dr.dot(normal, hit.normal)
        return dr.select(dr.abs(agreement) > 0.3, dr.mulsign(normal, agreement), hit.normal)

    def _light_samples(self, rng: Any, point: Any, normal: Any) -> list[LightSample]:
        emitters = self.emitters
        return [
            emitters.sample_sun(rng),
            emitters.sample_sky(rng, point, normal),
            emitters.sample_lamp(rng, point),
        ]

    def _received(self, sample: LightSample, hit: Hit, normal: Any, coherent: bool) -> Any:
        """The sample's light on the surface, unless something stands in its way."""
        cosine = dr.dot(normal, sample.direction)
        active = hit.found & (cosine > 0) & (dr.max(sample.light) > 0)
        ray = mi.Ray3f(hit.point, sample.direction)
        ray.maxt = sample.distance
        blocked = self.scene.ray_test(ray, coherent=coherent, active=active)
        return dr.select(active & ~blocked, sample.light * cosine, 0)

    def _shade(
        self, rng: Any, hit: Hit, normal: Any, to_eye: Any, glossy: Any, spread: Any
    ) -> tuple[list[Any], list[Any]]:
        """Each light group's diffuse shading, and the luminance of its clear-coat reflection."""
        frame = mi.Frame3f(normal)
        eye = frame.to_local(to_eye)
        eye.z = dr.maximum(eye.z, 0.02)
        roughness = self.finishes.roughness(hit.material)
        coat = mi.MicrofacetDistribution(mi.MicrofacetType.GGX, roughness, True)
        facet, _ = coat.sample(eye, spread)
        mirrored = mi.reflect(eye, facet)
        onward = dr.select(glossy, mirrored, mi.warp.square_to_cosine_hemisphere(spread))
        bounced = self._bounce(rng, hit, frame.to_world(onward), onward.z, glossy)
        glossy_weight = GLOSSY_EVERY * _fresnel(eye, facet) * coat.smith_g1(mirrored, facet)
        diffuse_weight = dr.select(glossy, 0, GLOSSY_EVERY / (GLOSSY_EVERY - 1))

        light, gloss = [], []
        for group, sample in enumerate(self._light_samples(rng, hit.point, normal)):
            direct = self._received(sample, hit, normal, coherent=group != SKY)
            light.append(direct + bounced[group] * diffuse_weight)
            reflected = bounced[group] * dr.select(glossy, glossy_weight, 0)
            if group != SKY:  # glossy paths find the sky by themselves
                source = frame.to_local(sample.direction)
                half = dr.normalize(source + eye)
                lobe = _fresnel(eye, half) * coat.eval(half) * coat.G(eye, source, half)
                reflected += direct * dr.pi * lobe / (4 * eye.z * dr.maximum(source.z, 0.02))
            gloss.append(
                dr.select(hit.found, dr.dot(reflected, mi.Vector3f(*LUMINANCE.tolist())), 0)
            )
        return light, gloss

    def _bounce(self, rng: Any, start: Hit, direction: Any, cosine: Any, glossy: Any) -> list[Any]:
        """The radiance that comes back along `direction`, from each light group."""

        def step(bounce, active, rng, point, direction, cosine, throughput, *found):  # type: ignore[no-untyped-def]
            hit = self._intersect(point, direction, active)
            density = cosine / dr.pi
            share = density / (density + self.emitters.sky_density(point, direction))
            share = dr.select(glossy & (bounce == 0), 1, share)
            escaped = dr.select(
                hit.found, 0, throughput * share * self.emitters.sky_radiance(direction)
            )
            throughput = throughput * self.colours[hit.material]

            # One shadow ray, to a light group picked at random.
            group = mi.UInt32(rng.next_float32() * 3)
            sun, sky, lamp = self._light_samples(rng, hit.point, hit.normal)
            picked = LightSample(
                *(
                    dr.select(group == SUN, a, dr.select(group == SKY, b, c))
                    for a, b, c in zip(sun, sky, lamp, strict=True)
                )
            )
            received = self._received(picked, hit, hit.normal, coherent=False)
            lit = 3 * throughput * dr.minimum(received, BRIGHTEST_BOUNCE)
            totals = [found[g] + dr.select(group == g, lit, 0) for g in (SUN, SKY, LAMPS)]
            totals[SKY] += escaped

            survival = dr.minimum(dr.max(throughput) * 1.2, 1)
            active = hit.found & (rng.next_float32() < survival) & (bounce + 1 < MAX_BOUNCES)
            local = mi.warp.square_to_cosine_hemisphere(random_pair(rng))
            onward = mi.Frame3f(hit.normal).to_world(local)
            return (
                bounce + 1,
                active,
                rng,
                hit.point,
                onward,
                local.z,
                throughput / survival,
                *totals,
            )

        active = start.found & (cosine > 0) & (dr.dot(direction, start.normal) > 0)
        unlit = [mi.Vector3f(0) for _ in range(3)]
        state = (mi.UInt32(0), active, rng, start.point, direction, cosine, mi.Vector3f(1), *unlit)
        return list(dr.while_loop(state, lambda _, active, *rest: active, step)[-3:])


def _camera_rays(
    camera: Camera, width: int, height: int, pixel: Any, within: Any
) -> tuple[Any, Any, Any]:
    """Origin, unit direction, and the cosine between that and the camera's axis."""
    pose = Table([*camera.axes(), camera.position, (camera.focal(width, height), 0, 0)])
    x = mi.Float(pixel % width) + within.x - width / 2
    y = height / 2 - mi.Float(pixel // width) - within.y
    direction = dr.normalize(pose[0] * x + pose[1] * y - pose[2] * pose[4].x)
    return pose[3], direction, -dr.dot(direction, pose[2])


def _interpolate(corner_values: Table, hit: Hit) -> Any:
    (u, v), first = hit.barycentric, 3 * hit.face
    return (
        corner_values[first] * (1 - u - v)
        + corner_values[first + 1] * u
        + corner_values[first + 2] * v
    )


def _surface_frame(hit: Hit) -> tuple[Any, Any, Any]:
    """The hit, projected along the world axis that its face is nearest to facing, and the world
    directions in which that position goes across and down."""
    lean, point = dr.abs(hit.normal), hit.point
    level = lean.y > 0.98 * dr.maximum(lean.x, lean.z)
    x, y, z = (mi.Vector3f(*axis) for axis in np.eye(3).tolist())
    across, down = dr.select(level | (lean.z > 0.98 * lean.x), x, z), dr.select(level, z, -y)
    return mi.Vector2f(dr.dot(point, across), dr.dot(point, down)), across, down


def _fresnel(eye: Any, facet: Any) -> Any:
    return 0.04 + 0.96 * dr.clip(1 - dr.dot(eye, facet), 0, 1) ** 5
