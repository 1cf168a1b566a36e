"""Whether a point lies in a solid mesh, and its short way out."""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.vectors import ZERO, Mat3, Vec3, cross, dot, norm
from ..language import formula, kernel, real
from .colliders import Geometry
from .gjk import nearest_on_triangle
from .meshes import Bound, bounds_meet, corners_of, next_leaf, node_bound, normal_of, triangles_of
from .query import Exit

# Along no axis or diagonal, since a ray through an edge would count twice.
SKEW = Vec3(0.4142135, 0.5772156, 0.7037366)


@formula
def _seen_from(point: Vec3, corners: Mat3) -> Mat3:
    return Mat3(corners.x - point, corners.y - point, corners.z - point)


@formula
def _difference(one: Pose, other: Pose) -> float:
    turn, shift = one.rotation - other.rotation, one.position - other.position
    return real(dot(turn.x, turn.x) + dot(turn.y, turn.y) + dot(shift, shift))


@kernel
def recall(known: Exit, mesh: Geometry, other: Geometry, pose: Pose) -> bool:
    """Whether that way out is the one known. If not, it is the one to be found."""
    is_known = known.mesh is mesh and known.other is other and _difference(known.pose, pose) <= 0
    known.mesh, known.other, known.pose = mesh, other, pose
    return is_known


@kernel
def encloses(mesh: Geometry, point: Vec3) -> bool:
    """Whether a ray from the point leaves the mesh more often than it enters."""
    start, ray, winding = Bound(point, ZERO), SKEW * (3 * mesh.reach), 0
    leaf = next_leaf(mesh, 0, start, ray) if bounds_meet(start, node_bound(mesh, 1)) else 0
    while leaf:
        first, stop = triangles_of(mesh, leaf)
        for triangle in range(first, stop):
            seen = _seen_from(point, corners_of(mesh, triangle))
            u, v, w = cross(seen.y, seen.z), cross(seen.z, seen.x), cross(seen.x, seen.y)
            side = 1 if dot(u, seen.x) > 0 else -1
            if min(real(dot(u, ray)) * side, real(dot(v, ray)) * side, real(dot(w, ray)) * side) > 0:
                winding += side
        leaf = next_leaf(mesh, leaf, start, ray)
    return winding > 0


@kernel
def find_nearest_exit(found: Exit, reach: float) -> None:
    """Find the way from the other's centre to the surface, if it is inside and that is within reach."""
    mesh, point, found.distance = found.mesh, found.pose.position, 0.0
    if not encloses(mesh, point):
        return
    leaf = next_leaf(mesh, 0, Bound(point, Vec3(reach, reach, reach)), ZERO)
    while leaf:
        first, stop = triangles_of(mesh, leaf)
        for triangle in range(first, stop):
            corners = corners_of(mesh, triangle)
            way = nearest_on_triangle(_seen_from(point, corners))[0]
            if 0 < norm(way) < reach and dot(way, normal_of(corners)) > 0:
                reach = found.distance = real(norm(way))
                found.direction = way / reach
        leaf = next_leaf(mesh, leaf, Bound(point, Vec3(reach, reach, reach)), ZERO)
