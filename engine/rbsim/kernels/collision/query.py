"""The question put about one pair of colliders, with its answer and its working space."""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.vectors import Mat3, Vec3, dot
from ..language import Record, Routine, Scalar, Table, kernel
from .colliders import Collider, Geometry, support

# In slops: an overlap this shallow is two flush surfaces passing, such as the tiles of a floor.
GRAZING = 4.0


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


class Candidate(Record):
    """A spot of a mesh, of which there may be too many."""

    point: Vec3
    gap: Scalar
    normal: Vec3
    feature: Vec3
    other_feature: Vec3
    end_gap: float  # at the end of the span
    apart: float  # the square of how far it is from those that are chosen


class Side(Record):
    """One of two meshes and its triangle at hand, in the frame of b."""

    mesh: Geometry
    pose: Pose
    sign: float  # 1 for a, and -1 for b
    index: int
    corners: Mat3
    normal: Vec3
    roles: int


class Scan(Record):
    """The search for the spots of two meshes, in the frame of b."""

    mine: Side
    theirs: Side
    shift: Vec3  # of a's origin within the span
    turn: Vec3
    bend: float  # how far its points may stray from a straight path by then
    margin: float  # the widest gap that counts if it does not close
    skin: float
    lean: float  # the sine by which a normal may lie outside a corner's or an edge's own
    last_normal: Vec3
    is_crossed: bool  # the triangles at hand
    tangle: float  # how deep any two triangles cross, and where
    tangle_point: Vec3


class Exit(Record):
    """The short way out of a mesh, in its frame. It is kept, since many pairs ask for it in turn."""

    mesh: Geometry
    other: Geometry
    pose: Pose  # of the other
    direction: Vec3
    distance: float  # zero if it is not inside
    culprit: int  # a triangle of the other that was last found to cross


class Query(Record):
    a: Collider
    b: Collider
    triangle_index: int  # below zero, a node of the tree: a's if that is a mesh, else b's
    triangle: Mat3  # its corners, where b is a mesh
    sweep: Vec3  # a counts as drawn out along this
    range: float  # anything further off is of no interest
    slop: float  # a length too small to matter
    span: float  # the time to look ahead
    last_normal: Vec3  # of this pair's points, or zero
    guess: Vec3  # its last normal, with points or without, or zero

    normal: Vec3  # from b to a
    gap: Scalar  # below zero for an overlap; past the range, only a lower bound
    witness: Vec3  # the point of a that has that gap
    spots: Table[Spot]
    count: int
    has_swept: bool  # a normal was chosen for the path on which they pass each other
    work: int  # grows by the cost of each call, in units of about 10 ns

    collide_convex: Routine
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
    candidates: Table[Candidate]
    candidate_count: int
    scan: Scan
    exit: Exit


@kernel
def extreme(query: Query, direction: Vec3) -> tuple[Vec3, Vec3]:
    """The farthest point of the cores' difference a - b, and its source in a."""
    query.work += 6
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
