"""Where two meshes can touch: a corner of one on a face of the other, or two edges that cross.

Each such pair of features has a plane of contact, and a patch of that plane in which they really meet. It gives a spot
if it stands over its patch, or if its path goes down through it within the span. Its normal must be about one that
the corner or the edges have, so that nothing catches on what lies within a surface. That also tells on which side of a
sheet a corner belongs.
"""

from __future__ import annotations

from ..algebra.vectors import ZERO, Vec3, cross, dot, norm, transpose
from ..dynamics.kinematics import vector_at
from ..language import Scalar, clamp, formula, inlined, kernel, larger, real, smaller, value, where
from .candidates import add_candidate
from .colliders import corner, listed
from .crossings import column
from .features import PARALLEL
from .insides import SKEW
from .query import GRAZING, Query, Scan, Side

# In slops: the deepest overlap that features are trusted to show. Deeper ones may be the far side of a wall.
DEEPEST = 100.0
# In gaps: how far beside its patch a pair may stand while it is apart, and while it is pressed into a groove.
BESIDE, PRESSED_BESIDE = 0.5, 1.5
# The sine at which edges lie too nearly along each other to have a normal. Their ends then touch.
ALONG = 1e-3
# The cosine beyond which two normals are much the same.
SAME = 0.95
# The cosine between a normal and a solid's own that shows it to point inward.
INWARD = -0.3


@value
class Passage:
    """How far inside its patch a pair stands now, and the shares of the span between which it is inside."""

    room: Scalar
    enters: Scalar
    leaves: Scalar


@formula
def _bounded(passage: Passage, room: Scalar, change: Scalar) -> Passage:
    """Add a border of the patch."""
    at = -room / where(abs(change) > 0, change, 1e-100)
    return Passage(
        smaller(passage.room, room),
        where(change >= 0, larger(passage.enters, at), passage.enters),
        where(change < 0, smaller(passage.leaves, at), passage.leaves),
    )


@formula
def _is_near(passage: Passage, height: Scalar) -> bool:
    return (passage.enters <= passage.leaves) | (passage.room >= -PRESSED_BESIDE * abs(height))


@formula
def _leeway(slop: float, bend: float, height: Scalar, change: Scalar) -> Scalar:
    """By how much a patch is widened: how far a path may have bent when it gets to the plane."""
    return slop + where(height * (height + change) < 0, bend * height * height / (change * change), 0.0)


@kernel
def travel_at(scan: Scan, point: Vec3) -> Vec3:
    """How far a point of a moves within the span."""
    return scan.shift + cross(scan.turn, point - scan.mine.pose.position)


@kernel
def corner_faces(scan: Scan, side: Side, place: int, direction: Vec3) -> bool:
    """Whether a corner is about the farthest of those around it in a direction."""
    mesh, toward = side.mesh, transpose(side.pose.rotation) * direction
    index = mesh.triangles[3 * side.index + place]
    if mesh.is_solid and dot(vector_at(mesh.outwards, 3 * index), toward) < INWARD:
        return False
    for neighbour in listed(mesh.neighbours, index):
        edge = corner(mesh, neighbour) - corner(mesh, index)
        rise = dot(edge, toward)
        if rise > 0 and rise * rise > scan.lean**2 * dot(edge, edge):
            return False
    return True


@kernel
def slopes_of(side: Side, place: int) -> tuple[Vec3, Vec3, Vec3]:
    """Unit vectors along an edge, and away from it down each of its faces. At a rim these two are the same."""
    tail, wing = column(side.corners, place), side.mesh.wings[3 * side.index + place]
    along = column(side.corners, place + 1) - tail
    along = along / norm(along)
    own = other = cross(side.normal, along)
    if wing >= 0:
        other = side.pose * corner(side.mesh, wing) - tail
        other -= along * dot(other, along)
        other = other / norm(other)
    return along, own, other


@kernel
def edge_facings(scan: Scan, side: Side, place: int, direction: Vec3) -> tuple[bool, bool]:
    """Whether an edge is about the farthest part of its faces in a direction, and in the opposite one."""
    along, own, other = slopes_of(side, place)
    low, high = (
        smaller(dot(own, direction), dot(other, direction)),
        larger(dot(own, direction), dot(other, direction)),
    )
    outward = 0.0
    if side.mesh.is_solid:
        is_rim = side.mesh.wings[3 * side.index + place] < 0
        outward = real(dot(side.normal if is_rim else side.normal + cross(other, along), direction))
    return high <= scan.lean and outward >= INWARD, low >= -scan.lean and outward <= -INWARD


@kernel
def choose_side(query: Query, normal: Vec3, height: float, may_be_over: bool, may_be_under: bool) -> float:
    """1 if a belongs on the side of b that the normal points to, -1 if on the other, and 0 if on neither."""
    scan, deepest, tiny = query.scan, DEEPEST * query.slop, 0.01 * query.slop
    if may_be_over and may_be_under:
        # Two sheets lie flat together.
        clue = real(dot(normal, scan.last_normal))
        if abs(height) > deepest or abs(clue) < SAME:
            clue = height if abs(height) > tiny else real(dot(normal, scan.mine.pose.position + SKEW * tiny))
        return 1.0 if clue > 0 else -1.0
    side = 1.0 * may_be_over - 1.0 * may_be_under
    is_trusted = scan.is_crossed or scan.mine.mesh.is_solid or scan.theirs.mesh.is_solid
    return side if side * height > (-deepest if is_trusted else -tiny) else 0.0


@kernel
def gives_spot(query: Query, passage: Passage, gap: float, change: float) -> bool:
    slop = query.slop
    if gap > query.range:
        return False
    sinks = passage.enters <= passage.leaves and change < 0 and gap >= -GRAZING * slop
    if sinks and gap + change * passage.leaves < -slop and gap + change * passage.enters > -DEEPEST * slop:
        return True
    stands_over = passage.room >= (-BESIDE * gap if gap > 0 else PRESSED_BESIDE * gap)
    return stands_over and gap <= query.scan.margin and (gap + change >= -slop or gap <= GRAZING * slop)


@kernel
def corner_slips_past(
    scan: Scan, side: Side, place: int, other: Side, normal: Vec3, travel: Vec3, least: float
) -> bool:
    """Whether a corner stays clear of a face by keeping above one that adjoins it."""
    for edge in range(3):
        along, own, wing = slopes_of(other, edge)
        beside = cross(along, wing) if dot(own, wing) < 1 - 1e-9 else own
        beside = -beside if dot(beside, own) > 0 else beside
        height = dot(beside, column(side.corners, place) - column(other.corners, edge))
        if (
            dot(wing, normal) < 1e-9
            and dot(own, wing) > -SAME
            and height + smaller(dot(beside, travel), 0.0) > least
            and corner_faces(scan, side, place, -beside)
        ):
            return True
    return False


@kernel
def edge_slips_past(
    side: Side, place: int, other: Side, other_place: int, normal: Vec3, travel: Vec3, least: float
) -> bool:
    """Whether an edge stays clear of another by keeping above one of that one's faces."""
    along, own, wing = slopes_of(other, other_place)
    origin = column(other.corners, other_place)
    tail, head = column(side.corners, place) - origin, column(side.corners, place + 1) - origin
    # A rim has one face, and the way out of it.
    for beside, rest in (
        (cross(along, own), wing),
        (cross(along, wing) if dot(own, wing) < 1 - 1e-9 else own, own),
    ):
        beside = -beside if dot(beside, tail + head) < 0 else beside
        height = smaller(dot(beside, tail), dot(beside, head)) + smaller(dot(beside, travel), 0.0)
        if dot(beside, rest) < 1e-9 and dot(beside, normal) < SAME and height > least:
            return True
    return False


@kernel
def try_corner(query: Query, side: Side, place: int, other: Side) -> None:
    scan, point, up = query.scan, column(side.corners, place), other.normal
    height, travel = dot(up, point - other.corners.x), travel_at(scan, point) * side.sign
    if abs(height) > scan.margin + scan.skin + abs(dot(up, travel)):
        return
    passage, leeway = Passage(1e300, 0.0, 1.0), _leeway(query.slop, scan.bend, height, dot(up, travel))
    for edge in range(3):
        tail = column(other.corners, edge)
        inward = cross(up, column(other.corners, edge + 1) - tail)
        inward = inward / norm(inward)
        passage = _bounded(passage, dot(inward, point - tail) + leeway, dot(inward, travel))
    if not _is_near(passage, height):
        return
    may_be_under = not other.mesh.is_solid and corner_faces(scan, side, place, up)
    over = choose_side(
        query, up * side.sign, real(height), corner_faces(scan, side, place, -up), may_be_under
    )
    up, gap = up * over, height * over - scan.skin
    change = real(dot(up, travel))
    if not (over and gives_spot(query, passage, real(gap), change)):
        return
    lowest = real(gap) + min(change, 0.0)
    if lowest < -query.slop and corner_slips_past(
        scan, side, place, other, up, travel, max(lowest, -GRAZING * query.slop)
    ):
        return
    if side.sign > 0:
        add_candidate(query, point, gap, up, ZERO, up, real(gap) + change)
    else:
        add_candidate(query, point - up * gap, gap, -up, up, ZERO, real(gap) + change)


@inlined
def try_edges(query: Query, place: int, other_place: int) -> None:
    scan, mine, theirs = query.scan, query.scan.mine, query.scan.theirs
    tail, other_tail = column(mine.corners, place), column(theirs.corners, other_place)
    edge, other_edge = (
        column(mine.corners, place + 1) - tail,
        column(theirs.corners, other_place + 1) - other_tail,
    )
    across = cross(edge, other_edge)
    # Most edges fail here, at little cost.
    inside, other_inside = (
        column(mine.corners, place + 2) - tail,
        column(theirs.corners, other_place + 2) - other_tail,
    )
    rise, other_rise, most = (
        dot(inside, across),
        dot(other_inside, across),
        scan.lean**2 * dot(across, across),
    )
    if (
        rise * other_rise > 0
        and rise * rise > most * dot(inside, inside)
        and other_rise * other_rise > most * dot(other_inside, other_inside)
    ):
        return
    length, other_length = norm(edge), norm(other_edge)
    sine = norm(across) / (length * other_length)
    if sine < ALONG:
        return
    normal, apart = across / norm(across), tail - other_tail
    # These turn an offset between the edges into the lengths along each to where they cross.
    to_mine = cross(normal, other_edge) / (other_length * sine)
    to_theirs = cross(normal, edge) / (length * sine)
    at, other_at, height = dot(apart, to_mine), dot(apart, to_theirs), dot(apart, normal)
    point = tail + edge * clamp(at / length, 0.0, 1.0)
    travel, slop = travel_at(scan, point), query.slop
    if abs(height) > scan.margin + scan.skin + abs(dot(normal, travel)):
        return
    slide, other_slide = dot(travel, to_mine), dot(travel, to_theirs)
    leeway = _leeway(slop, scan.bend, height, dot(normal, travel))
    passage = _bounded(_bounded(Passage(length, 0.0, 1.0), at + leeway, slide), length - at + leeway, -slide)
    passage = _bounded(
        _bounded(passage, other_at + leeway, other_slide), other_length - other_at + leeway, -other_slide
    )
    if not _is_near(passage, height):
        return
    (mine_up, mine_down), (theirs_up, theirs_down) = (
        edge_facings(scan, mine, place, normal),
        edge_facings(scan, theirs, other_place, normal),
    )
    over = choose_side(query, normal, real(height), mine_down and theirs_up, mine_up and theirs_down)
    normal, gap = normal * over, height * over - scan.skin
    change = real(dot(normal, travel))
    if not (over and gives_spot(query, passage, real(gap), change)):
        return
    lowest = real(gap) + min(change, 0.0)
    least = max(lowest, -GRAZING * slop)
    if lowest < -slop and (
        edge_slips_past(mine, place, theirs, other_place, normal, travel, least)
        or edge_slips_past(theirs, other_place, mine, place, -normal, -travel, least)
    ):
        return
    feature, other_feature = where(sine >= PARALLEL, edge / length, ZERO), other_edge / other_length
    if abs(slide) > length or abs(other_slide) > other_length:
        # Edges that are passed within the span say nothing of how the contact goes on.
        feature, other_feature = ZERO, normal
    add_candidate(query, point, gap, normal, feature, other_feature, real(gap) + change)
