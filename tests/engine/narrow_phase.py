"""Asking the narrow phase about two shapes, each placed by its own position and orientation."""

import math

import numpy as np
from scenes import unit

import rbsim
from rbsim.geometry.frames import Frame
from rbsim.kernels.collision.colliders import HULL, Collider
from rbsim.kernels.collision.narrow import collide
from rbsim.kernels.compiler.loading import bind, new_memory
from rbsim.kernels.dynamics.system import Link
from rbsim.kernels.language import FLOAT, Memory, fill
from rbsim.kernels.language.values import leaves
from rbsim.model.contact.geometries import Geometries
from rbsim.model.contact.queries import MESH_ROUTINES, new_query
from rbsim.model.pack_system import pose

SLOP = 2e-5
KINDS = ("sphere", "capsule", "cylinder", "box", "hull", "flat", "triangle")


def cloud_mesh(points, **options):
    """Triangles that only name every point, which is all that a hull needs."""
    return rbsim.Mesh(points, (np.arange(len(points))[:, None] + np.arange(3)) % len(points), **options)


def random_shape(rng, kind):
    x, y, z = rng.uniform(0.2, 1, 3)
    if kind in ("hull", "flat"):
        points = np.array([unit(rng) for _ in range(rng.choice([5, 12, 60]))]) * (x, y, z * (kind == "hull"))
        return cloud_mesh(points, collision="hull")
    if kind == "triangle":
        return rbsim.Mesh(rng.uniform(-1, 1, (3, 3)), [(0, 1, 2)], collision="triangles")
    made = {"sphere": rbsim.Sphere(x), "capsule": rbsim.Capsule(x / 2, y), "cylinder": rbsim.Cylinder(x, y)}
    return made.get(kind) or rbsim.Box((x, y, z))


class NarrowPhase:
    def __init__(self, slop=SLOP, is_compiled=True):
        self._memory, self._slop = new_memory() if is_compiled else Memory(FLOAT, lambda _: 0), slop
        self._geometries, self._query = Geometries(self._memory), new_query(self._memory)
        self._collide = bind(collide, self._query) if is_compiled else lambda: collide(self._query)

    def _collider(self, shape):
        (piece,) = self._geometries.pieces(shape, getattr(shape, "collision", None), MESH_ROUTINES)
        frame = Frame.of(shape.orientation, shape.position).then(Frame.of(position=piece.center))
        fields = {"kind": piece.kind, "geometry": piece.geometry, "link": self._memory.record(Link)}
        return self._memory.record(Collider, pose=pose(frame), **fields)

    def __call__(self, shape, other, triangle=0):
        """The gap, the normal from the other to the shape, and the points with their own gaps.

        For the `triangle` -1, all of a mesh counts.
        """
        colliders = [self._collider(shape), self._collider(other)]
        a, b = sorted(colliders, key=lambda collider: collider.kind)
        query = fill(self._query, a=a, b=b, triangle_index=triangle, range=math.inf, slop=self._slop)
        self._collide()
        spots = [query.spots[index] for index in range(query.count)]
        normal = np.array(leaves(query.normal)) * (1 if a is colliders[0] else -1)
        # A flat hull is given a skin, which is no part of the shape.
        skin = sum(collider.geometry.radius for collider in colliders if collider.kind == HULL)
        gaps = skin + np.array([spot.gap for spot in spots])
        return skin + query.gap, normal, np.array([leaves(s.point) for s in spots]), gaps
