"""The depth of an overlap, by expanding a polytope within a - b towards the boundary nearest to the origin."""

from __future__ import annotations

import math

from ..algebra.vectors import Vec3, cross, dot, norm
from ..language import kernel, real, routine
from .colliders import frame_around
from .gjk import keep, nearest_on_triangle, points_of, sources_of
from .query import Query, answer, extreme

MOST_VERTICES = 500
MOST_FACETS = 2 * MOST_VERTICES
# As shares of the slop.
PRECISION, FLAT = 1e-3, 1e-3


@kernel
def fill_out(query: Query) -> bool:
    """Make the simplex a tetrahedron. False if the difference is flat, which is then the answer."""
    vertices = query.vertices
    while query.vertex_count < 4:
        start, across = vertices[0].point, query.normal
        if query.vertex_count > 1:
            edge = vertices[1].point - start
            across = frame_around(edge / norm(edge)).y if norm(edge) > 0 else across
            normal = cross(edge, vertices[2].point - start)
            if query.vertex_count > 2 and norm(normal) > 0:
                across = normal / norm(normal)
        point, source = extreme(query, across)
        opposite, other_source = extreme(query, -across)
        if dot(point - opposite, across) < FLAT * query.slop:
            last = query.vertex_count - 1
            weights = nearest_on_triangle(points_of(vertices, 0, min(1, last), last))[1]
            across = across if dot(across, query.normal) >= 0 else -across
            answer(query, across, dot(across, point), sources_of(vertices, 0, min(1, last), last) * weights)
            return False
        if dot(point - start, across) < dot(start - opposite, across):
            point, source = opposite, other_source
        keep(query, 1.0, point, source)
    return True


@kernel
def put_facet(query: Query, place: int, first: int, second: int, third: int) -> None:
    corners, facet = points_of(query.vertices, first, second, third), query.facets[place]
    normal = cross(corners.y - corners.x, corners.z - corners.x)
    facet.first, facet.second, facet.third = first, second, third
    # One without area is never the nearest, and never in sight.
    facet.normal = normal / norm(normal) if norm(normal) > 0 else normal
    facet.height = dot(facet.normal, corners.x) if norm(normal) > 0 else math.inf


@kernel
def toggle_edge(query: Query, edges: int, tail: int, head: int) -> int:
    """Add an edge to the rim of the hole, unless the facet across it has gone too. Returns the new count."""
    rim = query.rim
    for at in range(0, 2 * edges, 2):
        if rim[at] == head and rim[at + 1] == tail:
            rim[at], rim[at + 1] = rim[2 * edges - 2], rim[2 * edges - 1]
            return edges - 1
    rim[2 * edges], rim[2 * edges + 1] = tail, head
    return edges + 1


@kernel
def take_in(query: Query, count: int, point: Vec3) -> int:
    """Replace the facets in sight of the newest vertex. Returns the new count, or 0 if there is no room."""
    edges, place, query.work = 0, 0, query.work + 20 + count // 2
    while place < count:
        facet = query.facets[place]
        if dot(facet.normal, point) - facet.height > 1e-3 * PRECISION * query.slop:
            edges = toggle_edge(query, edges, facet.first, facet.second)
            edges = toggle_edge(query, edges, facet.second, facet.third)
            edges = toggle_edge(query, edges, facet.third, facet.first)
            count -= 1
            last = query.facets[count]
            facet.first, facet.second, facet.third = last.first, last.second, last.third
            facet.normal, facet.height = last.normal, last.height
        else:
            place += 1
    if count + edges > len(query.facets):
        return 0
    for edge in range(edges):
        put_facet(query, count + edge, query.rim[2 * edge], query.rim[2 * edge + 1], query.vertex_count - 1)
    return count + edges


@routine
def expand(query: Query) -> None:
    if not fill_out(query):
        return
    vertices, base = query.vertices, points_of(query.vertices, 0, 1, 2)
    one, two = (
        (2, 1) if dot(cross(base.y - base.x, base.z - base.x), vertices[3].point - base.x) > 0 else (1, 2)
    )
    put_facet(query, 0, 0, one, two)
    put_facet(query, 1, one, 0, 3)
    put_facet(query, 2, two, one, 3)
    put_facet(query, 3, 0, two, 3)

    # Each direction tried gives a true depth, so the least of them is sound even if the search is cut short.
    count, depth, direction = 4, math.inf + 0.0 * base.x.x, query.normal
    while count and query.vertex_count < len(vertices):
        best = query.facets[0]
        for place in range(1, count):
            if query.facets[place].height < best.height:
                best = query.facets[place]
        point, source = extreme(query, best.normal)
        height = dot(point, best.normal)
        if height < depth:
            depth, direction = height, best.normal
        if depth - best.height < PRECISION * query.slop:
            break
        keep(query, 1.0, point, source)
        count = take_in(query, count, point)

    source, least = extreme(query, direction)[1], math.inf
    for place in range(count):
        facet = query.facets[place]
        if dot(facet.normal, direction) > 0.99:
            corners = points_of(vertices, facet.first, facet.second, facet.third)
            nearest, weights = nearest_on_triangle(corners)
            if real(norm(nearest)) < least:
                least = real(norm(nearest))
                source = sources_of(vertices, facet.first, facet.second, facet.third) * weights
    answer(query, -direction, -depth, source)
