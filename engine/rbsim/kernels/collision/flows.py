"""How the surface of a deforming mesh moves on its body."""

from __future__ import annotations

from ..algebra.vectors import Mat3, Vec3, cross, dot, transpose
from ..dynamics.kinematics import vector_at
from ..language import formula, kernel, larger
from .colliders import Collider, Geometry
from .meshes import corners_of


@formula
def _shares(corners: Mat3, point: Vec3) -> Vec3:
    """The share of each corner in a point over a triangle. One beside it counts as on its rim."""
    x, y, z = corners.x - point, corners.y - point, corners.z - point
    normal = cross(y - x, z - x)
    areas = Vec3(*(larger(dot(cross(one, other), normal), 1e-300) for one, other in ((y, z), (z, x), (x, y))))
    return areas / (areas.x + areas.y + areas.z)


@kernel
def _at_corners(mesh: Geometry, triangle: int, column: int) -> Mat3:
    indices, at = mesh.triangles, 3 * triangle
    return Mat3(
        vector_at(mesh.flows, 6 * indices[at] + column),
        vector_at(mesh.flows, 6 * indices[at + 1] + column),
        vector_at(mesh.flows, 6 * indices[at + 2] + column),
    )


@kernel
def flow_on(collider: Collider, triangle: int, point: Vec3, derivative: int) -> Vec3:
    """The velocity, or with a `derivative` of 1 the acceleration, of a triangle near a point. All is in the world."""
    mesh, pose = collider.geometry, collider.pose
    shares = _shares(corners_of(mesh, triangle), transpose(pose.rotation) * (point - pose.position))
    return pose.rotation * (_at_corners(mesh, triangle, 3 * derivative) * shares)
