"""The distance between convex cores, after Gilbert, Johnson and Keerthi.

A simplex in a - b is moved towards the origin until no point of the difference lies nearer.
"""

from __future__ import annotations

from ..algebra.vectors import Mat3, Vec3, cross, dot, norm
from ..language import Scalar, Table, call, clamp, formula, kernel, real, routine, where
from .query import Query, Vertex, answer, extreme, radii

MOST_STEPS = 100
# As shares of the slop.
PRECISION, TOUCHING = 1e-5, 1e-4


@formula
def _share_to_nearest(start: Vec3, end: Vec3) -> Scalar:
    edge = end - start
    return where(dot(edge, edge) > 0, clamp(-dot(start, edge) / dot(edge, edge), 0.0, 1.0), 0.0)


@formula
def _nearest_on_edges(corners: Mat3) -> Vec3:
    a, b, c = corners.x, corners.y, corners.z
    u, v, w = _share_to_nearest(a, b), _share_to_nearest(b, c), _share_to_nearest(c, a)
    best = Vec3(1 - u, u, 0.0)
    for weights in (Vec3(0.0, 1 - v, v), Vec3(w, 0.0, 1 - w)):
        mine, theirs = corners * weights, corners * best
        best = where(dot(mine, mine) < dot(theirs, theirs), weights, best)
    return best


@kernel
def nearest_on_triangle(corners: Mat3) -> tuple[Vec3, Vec3]:
    """The point nearest to the origin, and its weights. The triangle may have no area."""
    a, ab, ac = corners.x, corners.y - corners.x, corners.z - corners.x
    normal = cross(ab, ac)
    square = dot(normal, normal)
    if square > 1e-24 * dot(ab, ab) * dot(ac, ac):
        v, w = dot(cross(ac, a), normal) / square, dot(cross(a, ab), normal) / square
        if v >= 0 and w >= 0 and v + w <= 1:
            # Along the normal, which keeps its digits however near the origin is.
            return normal * (dot(normal, a) / square), Vec3(1 - v - w, v, w)
    weights = _nearest_on_edges(corners)
    return corners * weights, weights


@kernel
def points_of(vertices: Table[Vertex], first: int, second: int, third: int) -> Mat3:
    return Mat3(vertices[first].point, vertices[second].point, vertices[third].point)


@kernel
def sources_of(vertices: Table[Vertex], first: int, second: int, third: int) -> Mat3:
    return Mat3(vertices[first].source, vertices[second].source, vertices[third].source)


@formula
def _encloses_origin(base: Mat3, apex: Vec3) -> bool:
    a, b, c = base.x, base.y, base.z
    parts = dot(cross(b, c), apex), dot(cross(c, a), apex), dot(cross(a, b), apex), -dot(cross(a, b), c)
    whole = dot(cross(b - a, c - a), apex - a)
    inside = abs(whole) > 1e-10 * norm(b - a) * norm(c - a) * norm(apex - a)
    for volume in parts:
        inside &= volume * whole >= 0
    return inside


@kernel
def keep(query: Query, weight: Scalar, point: Vec3, source: Vec3) -> None:
    if weight > 0:
        vertex = query.vertices[query.vertex_count]
        vertex.point, vertex.source = point, source
        query.vertex_count += 1


@kernel
def shrink(query: Query) -> tuple[Vec3, Vec3]:
    """Keep the part of the simplex nearest to the origin. Returns that point, and its source."""
    vertices, last = query.vertices, query.vertex_count - 1
    first, second = 0, min(1, last)
    nearest, weights = nearest_on_triangle(points_of(vertices, first, second, last))
    for other in range(2 if last == 3 else 0):
        point, shares = nearest_on_triangle(points_of(vertices, other, 2, last))
        if dot(point, point) < dot(nearest, nearest):
            first, second, nearest, weights = other, 2, point, shares
    points, sources = points_of(vertices, first, second, last), sources_of(vertices, first, second, last)
    query.vertex_count = 0
    keep(query, weights.x, points.x, sources.x)
    keep(query, weights.y, points.y, sources.y)
    keep(query, weights.z, points.z, sources.z)
    return nearest, sources * weights


@routine
def separate(query: Query) -> None:
    """Find the normal, the gap and the witness. The normal that it is given is a first guess."""
    vertices, far = query.vertices, query.range + real(radii(query))
    nearest, source = extreme(query, -query.normal)
    if dot(query.normal, nearest) > far:
        answer(query, query.normal, dot(query.normal, nearest), source)
        return
    query.vertex_count = 0
    keep(query, 1.0, nearest, source)
    for _ in range(MOST_STEPS):
        distance = norm(nearest)
        if distance < TOUCHING * query.slop:
            call(query.expand, query)
            return
        normal = nearest / distance
        point, origin = extreme(query, -normal)
        least = dot(normal, point)
        answer(query, normal, least if least > far else distance, source)
        if least > far or distance - least < PRECISION * query.slop:
            return
        keep(query, 1.0, point, origin)
        if query.vertex_count == 4 and _encloses_origin(points_of(vertices, 0, 1, 2), point):
            call(query.expand, query)
            return
        nearest, source = shrink(query)
        if not norm(nearest) < distance:
            break
    if least <= 0:
        # Round-off has stopped it short of a plane that parts the two.
        call(query.expand, query)
