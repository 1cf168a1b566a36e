"""How far a ray goes before it meets a surface, from either side. Each shape is taken in its own frame."""

from __future__ import annotations

import math

from ..algebra.rotations import Pose
from ..algebra.vectors import Vec3, cross, dot, transpose
from ..collision.colliders import BOX, CAPSULE, CYLINDER, PLANE, SPHERE
from ..collision.meshes import LEAF_TRIANGLES
from ..dynamics.kinematics import vector_at
from ..language import Record, Table, kernel

# Of a triangle: how far outside it a ray still counts, so that none slips between two.
SEAM = 1e-9


class Target(Record):
    """A shape that rays can meet."""

    body: int
    link: int  # bodies that are welded together share it
    appears_at: float
    mount: Pose
    kind: int  # as a collider's; any other is a mesh
    half: Vec3  # of the box around its core
    radius: float  # its rounding
    reach: float
    corners: Table[float]  # nine for each triangle
    tree: Table[float]  # the middle and the half of each node's box
    pose: Pose  # in the sample at hand


@kernel
def span_in_slab(start: float, way: float, half: float, near: float, far: float) -> tuple[float, float]:
    """What is left of the stretch from `near` to `far` between two planes."""
    if way == 0:
        return near, far if abs(start) <= half else -math.inf
    middle, spread = -start / way, half / abs(way)
    return max(near, middle - spread), min(far, middle + spread)


@kernel
def span_in_box(start: Vec3, way: Vec3, half: Vec3) -> tuple[float, float]:
    near, far = span_in_slab(start.x, way.x, half.x, -math.inf, math.inf)
    near, far = span_in_slab(start.y, way.y, half.y, near, far)
    return span_in_slab(start.z, way.z, half.z, near, far)


@kernel
def span_in_ball(start: Vec3, way: Vec3, radius: float) -> tuple[float, float]:
    """Also in an endless cylinder, given the parts across its axis."""
    square = dot(way, way)
    middle = -dot(start, way) / square if square > 0 else 0.0
    nearest = start + way * middle
    room = radius * radius - dot(nearest, nearest)
    if room < 0:
        return math.inf, -math.inf
    spread = math.sqrt(room / square) if square > 0 else math.inf
    return middle - spread, middle + spread


@kernel
def span_in_cylinder(start: Vec3, way: Vec3, radius: float, half: float) -> tuple[float, float]:
    near, far = span_in_ball(Vec3(start.x, start.y, 0.0), Vec3(way.x, way.y, 0.0), radius)
    return span_in_slab(start.z, way.z, half, near, far)


@kernel
def span_in_capsule(start: Vec3, way: Vec3, radius: float, half: float) -> tuple[float, float]:
    near, far = span_in_cylinder(start, way, radius, half)
    if near > far:
        near, far = math.inf, -math.inf
    for end in -half, half:
        entry, leaving = span_in_ball(start - Vec3(0.0, 0.0, end), way, radius)
        near, far = min(near, entry), max(far, leaving)
    return near, far


@kernel
def distance_to_triangle(corners: Table[float], at: int, start: Vec3, way: Vec3) -> float:
    first = vector_at(corners, at)
    side, other, offset = (
        vector_at(corners, at + 3) - first,
        vector_at(corners, at + 6) - first,
        start - first,
    )
    normal, swept = cross(side, other), cross(way, offset)
    facing = dot(way, normal)
    if facing == 0:
        return math.inf
    along, across, distance = (
        dot(other, swept) / facing,
        -dot(side, swept) / facing,
        -dot(offset, normal) / facing,
    )
    is_hit = along >= -SEAM and across >= -SEAM and along + across <= 1 + SEAM and distance >= 0
    return distance if is_hit else math.inf


@kernel
def distance_to_mesh(target: Target, start: Vec3, way: Vec3, nearest: float) -> float:
    """Walk its tree, in which node n has the children 2n and 2n + 1."""
    node, leaves, margin = 1, len(target.tree) // 12, SEAM * target.reach
    while node:
        half = vector_at(target.tree, 6 * node + 3) + Vec3(margin, margin, margin)
        near, far = span_in_box(start - vector_at(target.tree, 6 * node), way, half)
        if half.x >= 0 and max(near, 0.0) <= min(far, nearest):
            if node < leaves:
                node *= 2
                continue
            first = 9 * LEAF_TRIANGLES * (node - leaves)
            for at in range(first, min(first + 9 * LEAF_TRIANGLES, len(target.corners)), 9):
                nearest = min(nearest, distance_to_triangle(target.corners, at, start, way))
        while node & 1:
            node >>= 1
        node += node > 0
    return nearest


@kernel
def distance_to(target: Target, origin: Vec3, direction: Vec3, nearest: float) -> float:
    """The distance along a unit direction, if that is less than `nearest`."""
    offset, kind = origin - target.pose.position, target.kind
    past = offset + direction * min(max(-dot(offset, direction), 0.0), nearest)
    if dot(past, past) > target.reach * target.reach:
        return nearest
    start, way = transpose(target.pose.rotation) * offset, transpose(target.pose.rotation) * direction
    if kind == PLANE:
        near = far = -start.z / way.z if way.z != 0 else math.inf
    elif kind == BOX:
        near, far = span_in_box(start, way, target.half)
    elif kind == CYLINDER:
        near, far = span_in_cylinder(start, way, target.half.x, target.half.z)
    elif kind in (SPHERE, CAPSULE):
        near, far = span_in_capsule(start, way, target.radius, target.half.z)
    else:
        return distance_to_mesh(target, start, way, nearest)
    if near > far or far < 0:
        return nearest
    return min(nearest, near if near >= 0 else far)
