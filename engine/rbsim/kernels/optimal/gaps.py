"""The least gap between pairs of bodies about each of many moments, from their poses and velocities there."""

from __future__ import annotations

import math

from ..algebra.rotations import Pose, exp, rotation_of
from ..algebra.vectors import ZERO, Vec3, cross, dot, norm
from ..collision.colliders import PLANE, TRIANGLES, Collider, outreach_of, support
from ..collision.meshes import (
    Bound,
    corners_of,
    next_leaf,
    placed_bound,
    placed_corners,
    pose_in,
    triangles_of,
)
from ..collision.query import Query, answer
from ..dynamics.bodies import ANGULAR_VELOCITY, BODY_COLUMNS, ORIENTATION, POSITION, VELOCITY
from ..dynamics.kinematics import put_vector, quaternion_at, vector_at
from ..language import Record, Scalar, Table, call, kernel, part, real, routine

# An answer is the gap, how long after the moment it is least, the normal from b to a, and the nearest point of a.
GAP, DELAY, NORMAL, WITNESS, GAP_COLUMNS = 0, 1, 2, 5, 8
_MOST_LOOKS = 200


class ShapePair(Record):
    """Two colliders, mounted in their bodies. Only b may be a plane or a mesh."""

    a: Collider
    b: Collider
    body: int
    other: int
    row: int  # of its bodies, among a moment's answers


class Gaps(Record):
    query: Query
    pairs: Table[ShapePair]
    moments: int
    bodies: Table[Scalar]  # by moment and body
    span: float  # the time that each moment stands for, half of it before and half after
    stride: float  # the furthest that a shape may go between two looks
    answers: Table[Scalar]  # by moment and row. Each gap starts as the widest that is of interest


@kernel
def place_collider(collider: Collider, body: Table[Scalar], delay: float) -> None:
    turn = exp(vector_at(body, ANGULAR_VELOCITY) * delay) * quaternion_at(body, ORIENTATION)
    position = vector_at(body, POSITION) + vector_at(body, VELOCITY) * delay
    collider.pose = Pose(rotation_of(turn), position) * collider.mount


@kernel
def speed_between(a: Collider, body: Table[Scalar], other: Table[Scalar]) -> float:
    """A bound on how fast any point of a moves, seen from the other body."""
    spin, other_spin = vector_at(body, ANGULAR_VELOCITY), vector_at(other, ANGULAR_VELOCITY)
    mine = vector_at(body, VELOCITY) + cross(spin, a.pose.position - vector_at(body, POSITION))
    theirs = vector_at(other, VELOCITY) + cross(other_spin, a.pose.position - vector_at(other, POSITION))
    return real(norm(mine - theirs) + norm(spin - other_spin) * a.geometry.reach)


@kernel
def note_gap(query: Query, found: Table[Scalar], delay: float) -> None:
    if query.gap < query.range:
        query.range = real(query.gap)
    if query.gap < found[GAP]:
        found[GAP], found[DELAY] = query.gap, delay
        put_vector(found, NORMAL, query.normal)
        put_vector(found, WITNESS, query.witness)


@kernel
def separate_from(query: Query, middle: Vec3) -> None:
    apart = query.a.pose.position - middle
    query.normal = apart / norm(apart) if norm(apart) > 0 else Vec3(0.0, 0.0, 1.0)
    call(query.separate, query)


@kernel
def look_at_pair(query: Query, found: Table[Scalar], delay: float) -> None:
    """Narrow the query's range to the gap of its colliders, if that is less."""
    a, b = query.a, query.b
    if b.kind == PLANE:
        normal = b.pose.rotation.z
        source = support(a, query.triangle, -normal)
        answer(query, normal, dot(normal, source - b.pose.position), source)
        note_gap(query, found, delay)
    elif norm(a.pose.position - b.pose.position) - outreach_of(a) - outreach_of(b) > query.range:
        return
    elif b.kind == TRIANGLES:
        margin = max(query.range, 0.0) + real(a.geometry.radius)
        bound = placed_bound(pose_in(b.pose, a.pose), Bound(ZERO, a.geometry.half), margin)
        leaf = next_leaf(b.geometry, 0, bound, ZERO)
        while leaf:
            first, last = triangles_of(b.geometry, leaf)
            for triangle in range(first, last):
                query.triangle = placed_corners(b.pose, corners_of(b.geometry, triangle))
                separate_from(query, query.triangle.x)
                note_gap(query, found, delay)
            leaf = next_leaf(b.geometry, leaf, bound, ZERO)
    else:
        separate_from(query, b.pose.position)
        note_gap(query, found, delay)


@routine
def measure_gaps(gaps: Gaps) -> None:
    query, width, rows = gaps.query, len(gaps.bodies) // gaps.moments, len(gaps.answers) // gaps.moments
    for moment in range(gaps.moments):
        for pair in gaps.pairs:
            body = part(gaps.bodies, moment * width + pair.body * BODY_COLUMNS, BODY_COLUMNS)
            other = part(gaps.bodies, moment * width + pair.other * BODY_COLUMNS, BODY_COLUMNS)
            found = part(gaps.answers, moment * rows + pair.row * GAP_COLUMNS, GAP_COLUMNS)
            query.a, query.b = pair.a, pair.b
            place_collider(pair.a, body, 0.0)
            place_collider(pair.b, other, 0.0)
            travel = speed_between(pair.a, body, other) * gaps.span / 2
            query.range = real(found[GAP]) + travel
            look_at_pair(query, found, 0.0)
            if not query.range < real(found[GAP]) + travel:
                continue
            looks = int(min(math.ceil(travel / gaps.stride), _MOST_LOOKS))
            for look in range(2 * looks):
                delay = (look // 2 + 1) * (1 - look % 2 * 2) * gaps.span / (2 * looks)
                place_collider(pair.a, body, delay)
                place_collider(pair.b, other, delay)
                query.range = real(found[GAP])
                look_at_pair(query, found, delay)
