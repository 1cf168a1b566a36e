"""From two colliders to the normal and the points of their contact."""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Mat3, Vec3, cross, dot, norm, transpose
from ..language import call, clamp, kernel, real, routine, smaller
from .colliders import (
    BOX,
    CAPSULE,
    HULL,
    PLANE,
    SPHERE,
    TRIANGLES,
    corner,
    hub_of,
    smaller_of,
    support,
    velocity_at,
)
from .domes import add_corners_on_dome
from .features import describe_spots, feature_facing, is_face
from .flows import flow_on
from .manifold import MOST_POINTS, feature
from .meshes import is_inner_edge
from .primitives import separate_ball, separate_boxes, separate_round_shapes
from .query import GRAZING, Query, answer, gap_along


@kernel
def square_up(query: Query) -> None:
    """Take a face's normal if it is as good as the one found, whose last digits wander."""
    for side in (-1.0, 1.0):
        collider = query.a if side < 0 else query.b
        count, normal = feature(collider, query.triangle, query.normal * side, query.outline)
        if count > 2 and dot(normal, query.normal) * side > 0.999:
            gap = gap_along(query, normal * side)
            if gap > query.gap - 0.01 * query.slop:
                query.normal, query.gap = normal * side, gap


@kernel
def middle_of(query: Query) -> Vec3:
    """What tells on which side of a triangle a is: its centre or, if it outreaches the mesh, its middle there."""
    a, half = query.a, query.a.geometry.half
    if a.geometry.reach <= query.b.geometry.reach:
        return a.pose.position
    at = transpose(a.pose.rotation) * (query.triangle.x - a.pose.position)
    depth = smaller(smaller(half.x, half.y), half.z)
    x, y, z = half.x - depth, half.y - depth, half.z - depth
    return a.pose * Vec3(clamp(at.x, -x, x), clamp(at.y, -y, y), clamp(at.z, -z, z))


@kernel
def look_at_triangle(query: Query, side: Vec3) -> None:
    """Load it, and find the gap from its plane: on the given side, or with zero on that of a's middle."""
    mesh, pose, at = query.b.geometry, query.b.pose, 3 * query.triangle_index
    first = pose * corner(mesh, mesh.triangles[at])
    second, third = pose * corner(mesh, mesh.triangles[at + 1]), pose * corner(mesh, mesh.triangles[at + 2])
    query.triangle = Mat3(first, second, third)
    normal = cross(second - first, third - first)
    if dot(side, side) <= 0:
        side = middle_of(query) - first
    query.normal = normal * ((-1.0 if dot(normal, side) < 0 else 1.0) / norm(normal))
    source = support(query.a, query.triangle, -query.normal)
    answer(query, query.normal, dot(query.normal, source - first), source)


@kernel
def measure(query: Query) -> bool:
    """Find the normal, the gap and the witness. True if that has found the spots too."""
    a, b = query.a, query.b
    if b.kind == PLANE:
        normal = b.pose.rotation.z
        source = support(a, query.triangle, -normal)
        answer(query, normal, dot(normal, source - b.pose.position), source)
    elif b.kind <= CAPSULE:
        separate_round_shapes(query)
    elif a.kind == SPHERE and b.kind < HULL:
        separate_ball(query)
    else:
        if b.kind == TRIANGLES:
            look_at_triangle(query, ZERO)
        elif b.kind == HULL and dot(query.guess, query.guess) > 0:
            query.normal, query.gap = query.guess, -math.inf
        else:
            separate_boxes(query)
        if query.gap > query.range:
            return False
        if b.kind == TRIANGLES and dot(query.guess, query.guess) > 0:
            query.normal = query.guess
        if a.kind == BOX and b.kind == BOX:
            call(query.clip, query)
            if query.count and query.spots[0].gap < query.gap + query.slop:
                query.gap, query.witness = query.spots[0].gap, query.spots[0].point
                return True
        call(query.separate, query)
        if query.gap <= query.range:
            square_up(query)
    return False


@kernel
def passes_by(query: Query) -> tuple[bool, bool]:
    """Whether a would cross the plane of the contact within the span, and whether it would still miss b.

    If so, the normal becomes one along which the two stay apart.
    """
    hub, gap = hub_of(smaller_of(query.a, query.b), query.witness), real(query.gap)
    travel = (velocity_at(query.a, hub) - velocity_at(query.b, hub)).linear * query.span
    if query.b.kind == TRIANGLES and query.b.geometry.pace > 0:
        travel -= flow_on(query.b, query.triangle_index, query.witness, 0) * query.span
    if query.b.kind == PLANE or dot(travel, query.normal) > -max(gap, 0.0) - query.slop:
        return False, False
    if gap < -GRAZING * query.slop:
        return True, False
    normal, exact_gap, witness = query.normal, query.gap, query.witness
    query.sweep = travel
    call(query.separate, query)
    misses = query.gap > -GRAZING * query.slop
    query.sweep, query.gap, query.witness = ZERO, exact_gap, witness
    if not misses:
        query.normal = normal
    return True, misses


@kernel
def add_witness(query: Query) -> None:
    """Make it the first spot, unless one is as deep."""
    spots = query.spots
    if not query.count or spots[0].gap > query.gap + 0.25 * query.slop:
        last = min(query.count, MOST_POINTS - 1)
        spots[last].point, spots[last].gap = spots[0].point, spots[0].gap
        spots[0].point, spots[0].gap, query.count = query.witness, query.gap, last + 1


@kernel
def has_crossed(query: Query) -> bool:
    """Whether something thin has sunk more than half way through a triangle that it lay on."""
    corners, last = query.triangle, query.last_normal
    face = cross(corners.y - corners.x, corners.z - corners.x)
    return (
        query.gap < 0
        and abs(dot(face, last)) > 0.9 * norm(face)
        and min(
            real(dot(query.normal, last)),
            real(dot(face, last) * dot(face, middle_of(query) - corners.x)),
        )
        < 0
    )


@routine
def collide_convex(query: Query) -> None:
    """Collide a convex shape with another, with a plane, or with one triangle."""
    query.count, query.work = 0, query.work + 15
    has_spots = measure(query)
    if query.gap > query.range:
        query.count = 0
        return
    closes, misses = passes_by(query)
    facing, query.has_swept = ZERO, query.has_swept or misses
    if query.b.kind == TRIANGLES and query.b.geometry.roles[query.triangle_index]:
        facing = feature_facing(query.a, query.triangle, -query.normal)
    if misses:
        call(query.clip, query)
    elif query.b.kind == TRIANGLES and has_crossed(query):
        look_at_triangle(query, query.last_normal)
        call(query.clip, query)
    elif query.b.kind == TRIANGLES and is_inner_edge(query, facing):
        if is_face(facing, query.normal) and (
            query.gap > 0 or query.a.geometry.reach > query.b.geometry.reach
        ):
            # That face meets what lies beyond first.
            return
        # The surface goes on past this edge, so only the face can push. If a lies across its plane, another does.
        deepest = 2 * min(real(query.gap), 0.0) - GRAZING * query.slop
        look_at_triangle(query, ZERO)
        call(query.clip, query)
        if query.count and query.spots[0].gap < deepest:
            query.count = 0
        elif closes and not query.count and query.gap >= deepest:
            add_witness(query)
    elif not has_spots:
        query.count = 0
        if query.a.kind != SPHERE:
            call(query.clip, query)
        add_witness(query)
    if query.count:
        describe_spots(query)
        if query.b.kind < TRIANGLES and not misses:
            add_corners_on_dome(query)


@routine
def collide(query: Query) -> None:
    if query.a.kind == TRIANGLES:
        call(query.a.geometry.collide_mesh, query)
    elif query.b.kind == TRIANGLES:
        call(query.b.geometry.collide_mesh, query)
    else:
        call(query.collide_convex, query)
