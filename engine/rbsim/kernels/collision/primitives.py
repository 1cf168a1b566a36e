"""Closed forms: round shapes against each other, balls against boxes and cylinders, and separating axes."""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.vectors import Mat3, Vec3, cross, dot, norm, transpose
from ..language import Scalar, clamp, formula, kernel, larger, sqrt, where
from .colliders import CYLINDER, box_corner, extent, frame_around, outward
from .query import Query, answer

_UNITS = Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)


@formula
def _nearest_on_segments(a: Pose, half_a: Scalar, b: Pose, half_b: Scalar) -> tuple[Vec3, Vec3]:
    """The nearest points of two segments, each of which lies along its z axis."""
    u, v, apart = a.rotation.z, b.rotation.z, b.position - a.position
    across = cross(u, v)
    square = dot(across, across)
    s = clamp(where(square > 1e-20, dot(cross(apart, v), across) / square, dot(apart, u)), -half_a, half_a)
    t = clamp(dot(u * s - apart, v), -half_b, half_b)
    s = clamp(dot(apart + v * t, u), -half_a, half_a)
    return a.position + u * s, b.position + v * t


@kernel
def separate_round_shapes(query: Query) -> None:
    a, b = query.a, query.b
    mine, theirs = _nearest_on_segments(a.pose, a.geometry.half.z, b.pose, b.geometry.half.z)
    normal, distance = mine - theirs, norm(mine - theirs)
    if distance < 1e-4 * query.slop:
        normal = cross(a.pose.rotation.z, b.pose.rotation.z)
        if norm(normal) < 1e-6:
            normal = frame_around(b.pose.rotation.z).y
    answer(query, normal / norm(normal), distance, mine)


@formula
def _from_box(point: Vec3, half: Vec3) -> tuple[Scalar, Vec3]:
    """The signed distance of a point from a box, and the direction in which it grows."""
    past = Vec3(abs(point.x), abs(point.y), abs(point.z)) - half
    outside = box_corner(Vec3(larger(past.x, 0.0), larger(past.y, 0.0), larger(past.z, 0.0)), point)
    face = where(past.z >= larger(past.x, past.y), _UNITS[2], where(past.x >= past.y, _UNITS[0], _UNITS[1]))
    distance = norm(outside)
    return (
        where(distance > 0, distance, dot(past, face)),
        where(distance > 0, outside / distance, box_corner(face, point)),
    )


@kernel
def separate_ball(query: Query) -> None:
    """Separate a ball from a box or a cylinder, which is a rectangle in the plane through its axis and the ball."""
    center, pose, half = query.a.pose.position, query.b.pose, query.b.geometry.half
    point = transpose(pose.rotation) * (center - pose.position)
    if query.b.kind == CYLINDER:
        radial = outward(point, 0.0)
        distance, normal = _from_box(Vec3(dot(radial, point), 0.0, point.z), Vec3(half.x, 2 * half.x, half.z))
        normal = radial * normal.x + Vec3(0.0, 0.0, normal.z)
    else:
        distance, normal = _from_box(point, half)
    answer(query, pose.rotation * normal, distance, center)


def _widest(axes: list[Vec3], other: Pose, half: Vec3, other_half: Vec3) -> tuple[Scalar, Vec3]:
    """The widest gap between two boxes over some axes, and its normal, in the frame of the first box.

    An axis too short to have a direction is passed over.
    """
    widest, best = -1e300, axes[0]
    for axis in axes:
        square = dot(axis, axis)
        room = abs(dot(other.position, axis)) - extent(Mat3(*_UNITS), half, axis)
        gap = (room - extent(other.rotation, other_half, axis)) / sqrt(square)
        wider = (gap > widest) & (square > 1e-12) if len(axes) > 6 else gap > widest
        widest, best = where(wider, gap, widest), where(wider, axis, best)
    return widest, best * (where(dot(best, other.position) > 0, -1.0, 1.0) / norm(best))


@formula
def _across_faces(other: Pose, half: Vec3, other_half: Vec3) -> tuple[Scalar, Vec3]:
    axes = other.rotation
    return _widest([*_UNITS, axes.x, axes.y, axes.z], other, half, other_half)


@formula
def _across_edges(other: Pose, half: Vec3, other_half: Vec3) -> tuple[Scalar, Vec3]:
    axes = other.rotation
    return _widest([cross(u, v) for u in _UNITS for v in (axes.x, axes.y, axes.z)], other, half, other_half)


@kernel
def separate_boxes(query: Query) -> None:
    """The widest gap between the boxes around the two cores, over their fifteen axes. It finds no witness."""
    a, b, rounding = query.a, query.b, query.a.geometry.radius + query.b.geometry.radius
    inverse = transpose(a.pose.rotation)
    other = Pose(inverse * b.pose.rotation, inverse * (b.pose.position - a.pose.position))
    gap, normal = _across_faces(other, a.geometry.half, b.geometry.half)
    if gap - rounding <= query.range:
        edge_gap, edge_normal = _across_edges(other, a.geometry.half, b.geometry.half)
        # Faces win a tie, so that a box that lies flat does not flicker between normals.
        if edge_gap > gap + 0.25 * query.slop:
            gap, normal = edge_gap, edge_normal
    query.normal, query.gap = a.pose.rotation * normal, gap - rounding
