"""The question put about one pair of colliders, with its answer and its working space."""

from __future__ import annotations

from ..algebra.vectors import Mat3, Vec3, dot
from ..language import Record, Routine, Scalar, Table, kernel
from .colliders import Collider, support


class Vertex(Record):
    """A point of a - b, and the point of a that it comes from."""

    point: Vec3
    source: Vec3


class Facet(Record):
    first: int
    second: int
    third: int
    normal: Vec3
    height: Scalar


class Spot(Record):
    point: Vec3  # on the surface of a
    gap: Scalar
    normal: Vec3  # from b to a
    feature: Vec3  # of a and of b, as in `features`
    other_feature: Vec3


class Query(Record):
    a: Collider
    b: Collider
    triangle_index: int
    triangle: Mat3  # its corners, where b is a mesh
    sweep: Vec3  # a counts as drawn out along this
    range: float  # anything further off is of no interest
    slop: float  # a length too small to matter
    span: float  # the time to look ahead
    last_normal: Vec3  # of this pair, or zero

    normal: Vec3  # from b to a
    gap: Scalar  # below zero for an overlap; past the range, only a lower bound
    witness: Vec3  # the point of a that has that gap
    spots: Table[Spot]
    count: int

    separate: Routine
    expand: Routine
    clip: Routine
    vertices: Table[Vertex]
    vertex_count: int
    facets: Table[Facet]
    rim: Table[int]
    outline: Table[Vec3]
    other_outline: Table[Vec3]
    spare_outline: Table[Vec3]


@kernel
def extreme(query: Query, direction: Vec3) -> tuple[Vec3, Vec3]:
    """The farthest point of the cores' difference a - b, and its source in a."""
    source = support(query.a, query.triangle, direction)
    if dot(query.sweep, direction) > 0:
        source += query.sweep
    return source - support(query.b, query.triangle, -direction), source


@kernel
def radii(query: Query) -> Scalar:
    return query.a.geometry.radius + query.b.geometry.radius


@kernel
def gap_along(query: Query, normal: Vec3) -> Scalar:
    return dot(normal, extreme(query, -normal)[0]) - radii(query)


@kernel
def answer(query: Query, normal: Vec3, distance: Scalar, source: Vec3) -> None:
    """Set the normal, the gap and the witness, from the distance between the cores and the point of a's core."""
    query.normal, query.gap = normal, distance - radii(query)
    query.witness = source - normal * query.a.geometry.radius
