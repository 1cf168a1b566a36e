"""Which feature of a core a contact lies on, since that decides how the contact moves as the bodies do.

A feature is one vector: zero for a corner, the direction of an edge, or the normal of a face.
"""

from __future__ import annotations

from ..algebra.vectors import ZERO, Mat3, Vec3, cross, dot, norm, transpose
from ..dynamics.kinematics import vector_at
from ..language import formula, kernel, where
from .colliders import BOX, HULL, PLANE, SPHERE, TRIANGLES, Collider, corner, farthest_corner, listed
from .query import Query

# The sine of an angle that is too small to tell from none.
SQUARE = 1e-4
# Edges that cross at less than this sine lie along each other.
PARALLEL = 0.05


@formula
def is_face(feature: Vec3, normal: Vec3) -> bool:
    return abs(dot(feature, normal)) > 0.5


@formula
def _among_edges(x: Vec3, y: Vec3, z: Vec3, direction: Vec3) -> Vec3:
    """The feature that those of three edges span which lie across a direction."""
    found = ZERO
    for edge in x, y, z:
        is_across = abs(dot(edge, direction)) < SQUARE * norm(edge)
        found = where(is_across, where(dot(found, found) > 0, direction, edge / norm(edge)), found)
    return found


@kernel
def hull_feature(collider: Collider, direction: Vec3) -> Vec3:
    geometry, toward = collider.geometry, transpose(collider.pose.rotation) * direction
    top = farthest_corner(geometry, toward)
    for face in listed(geometry.fans, top):
        if dot(vector_at(geometry.normals, 3 * face), toward) > 1 - 0.5 * SQUARE * SQUARE:
            return direction
    for neighbour in listed(geometry.neighbours, top):
        edge = corner(geometry, neighbour) - corner(geometry, top)
        if abs(dot(edge, toward)) < SQUARE * norm(edge):
            return collider.pose.rotation * (edge / norm(edge))
    return ZERO


@kernel
def feature_facing(collider: Collider, triangle: Mat3, direction: Vec3) -> Vec3:
    axes, kind = collider.pose.rotation, collider.kind
    if kind == PLANE:
        return direction
    if kind == HULL:
        return hull_feature(collider, direction)
    if kind == BOX:
        return _among_edges(axes.x, axes.y, axes.z, direction)
    if kind == TRIANGLES:
        return _among_edges(
            triangle.y - triangle.x, triangle.z - triangle.y, triangle.x - triangle.z, direction
        )
    if kind != SPHERE and abs(dot(axes.z, direction)) < SQUARE:
        return axes.z
    is_on_end = collider.geometry.half.x > 0 and norm(cross(axes.z, direction)) < SQUARE
    return direction if is_on_end else ZERO


@kernel
def describe_spots(query: Query) -> None:
    """Give the spots the query's normal, and the features there. Of two that lie flat together, one counts."""
    normal, mine = query.normal, ZERO
    theirs = feature_facing(query.b, query.triangle, normal)
    if not is_face(theirs, normal):
        mine = feature_facing(query.a, query.triangle, -normal)
        if is_face(mine, normal):
            theirs = ZERO
        elif dot(theirs, theirs) > 0 and norm(cross(mine, theirs)) < PARALLEL:
            mine = ZERO
    for place in range(query.count):
        spot = query.spots[place]
        spot.normal, spot.feature, spot.other_feature = normal, mine, theirs
