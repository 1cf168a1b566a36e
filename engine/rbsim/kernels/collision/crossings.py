"""Triangles that pass through each other."""

from __future__ import annotations

from ..algebra.vectors import Mat3, Vec3, cross, dot, norm
from ..language import Scalar, formula, kernel, larger, real, smaller, where


@formula
def column(corners: Mat3, place: int) -> Vec3:
    """The corner at a place, which may run on to 5."""
    return where(
        (place < 0.5) | (abs(place - 3) < 0.5),
        corners.x,
        where((place < 1.5) | (abs(place - 4) < 0.5), corners.y, corners.z),
    )


@formula
def extremes(corners: Mat3, origin: Vec3, direction: Vec3) -> tuple[Scalar, Scalar]:
    """The lowest and the highest of the corners."""
    x, y, z = (dot(point - origin, direction) for point in (corners.x, corners.y, corners.z))
    return smaller(smaller(x, y), z), larger(larger(x, y), z)


@formula
def _straddle(corners: Mat3, origin: Vec3, normal: Vec3) -> float:
    low, high = extremes(corners, origin, normal)
    return real(smaller(high, -low))


@kernel
def crossing_depth(mine: Mat3, normal: Vec3, theirs: Mat3, other_normal: Vec3, least: float) -> float:
    """The least move that parts two triangles, by separating axes. Zero if that is no more than `least`."""
    depth = min(_straddle(mine, theirs.x, other_normal), _straddle(theirs, mine.x, normal))
    for pair in range(9):
        if depth <= least:
            break
        place, other_place = pair // 3, pair % 3
        axis = cross(
            column(mine, place + 1) - column(mine, place),
            column(theirs, other_place + 1) - column(theirs, other_place),
        )
        low, high = extremes(mine, mine.x, axis)
        other_low, other_high = extremes(theirs, mine.x, axis)
        if norm(axis) > 0:
            depth = min(depth, real(smaller(high - other_low, other_high - low) / norm(axis)))
    return depth if depth > least else 0.0


@kernel
def crossing_point(mine: Mat3, normal: Vec3, theirs: Mat3, other_normal: Vec3) -> Vec3:
    """The middle of the line that two crossing triangles share."""
    line, least, most, point = cross(normal, other_normal), -1e300, 1e300, mine.x
    for corners, origin, up in ((mine, theirs.x, other_normal), (theirs, mine.x, normal)):
        low, high = 1e300, -1e300
        for place in range(3):
            tail, head = column(corners, place), column(corners, place + 1)
            before, after = dot(tail - origin, up), dot(head - origin, up)
            if (before < 0) != (after < 0):
                point = tail + (head - tail) * (before / (before - after))
                low, high = min(low, real(dot(point, line))), max(high, real(dot(point, line)))
        least, most = max(least, low), min(most, high)
    return point + line * ((0.5 * (least + most) - dot(point, line)) / dot(line, line))
