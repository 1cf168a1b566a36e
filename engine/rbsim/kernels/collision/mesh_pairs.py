"""A chunk of one mesh against another mesh: the search for triangles that are near, or that the span brings near."""

from __future__ import annotations

from ..algebra.vectors import ZERO, Vec3, cross, dot, norm, transpose
from ..language import call, inlined, kernel, part, real, routine
from .candidates import add_candidate, take_candidates
from .colliders import velocity_at
from .crossings import crossing_depth, crossing_point, extremes
from .insides import recall
from .mesh_features import DEEPEST, travel_at, try_corner, try_edges
from .meshes import (
    CORNER,
    EDGE,
    LEAN,
    SHARED,
    Bound,
    bound_of,
    corners_of,
    is_leaf,
    next_leaf,
    node_after,
    node_bound,
    normal_of,
    placed_bound,
    placed_corners,
    pose_in,
    sweep_meets,
    triangles_of,
)
from .query import Query, Scan, Side

# In slops: what keeps two sheets apart, since they have no inside to tell on which side of each other they are.
SKIN = 10.0
# In slops: triangles that cross this deep, with no spot to show for it, are tangled.
TANGLED = 25.0
# The most that a fast turn may raise the lean to.
MOST_LEAN = 0.5
# In widths of a triangle: the most that is allowed for a path's bend.
MOST_BEND = 4.0


@kernel
def begin_scan(query: Query) -> None:
    a, b, scan, inverse = query.a, query.b, query.scan, transpose(query.b.pose.rotation)
    scan.mine.mesh, scan.mine.pose = a.geometry, pose_in(b.pose, a.pose)
    scan.theirs.mesh, scan.theirs.pose = b.geometry, pose_in(b.pose, b.pose)
    motion = velocity_at(a, a.pose.position) - velocity_at(b, a.pose.position)
    scan.shift, scan.turn = inverse * motion.linear * query.span, inverse * motion.angular * query.span
    # The cost grows with the square of the triangles that a margin spans, so on fine meshes only the path counts.
    spacing = min(a.geometry.spacing, b.geometry.spacing)
    flow = (a.geometry.pace + b.geometry.pace) * query.span
    scan.margin = min(query.range, max(2 * DEEPEST * query.slop, 0.25 * spacing) + flow)
    other_turn = inverse * b.link.velocity.angular * query.span
    bend = (
        norm(cross(other_turn, scan.shift))
        + norm(cross(scan.turn, scan.shift))
        + dot(scan.turn, scan.turn) * a.geometry.reach
    )
    scan.bend = min(0.5 * real(bend), MOST_BEND * spacing)
    scan.skin = 0.0 if a.geometry.is_solid or b.geometry.is_solid else SKIN * query.slop
    scan.lean = min(LEAN + real(norm(scan.turn)), MOST_LEAN)
    scan.last_normal, scan.tangle = inverse * query.last_normal, 0.0


@kernel
def widened(scan: Scan, bound: Bound) -> Bound:
    """A box of a, with room for the margin and for how it turns."""
    room = scan.margin + scan.skin + scan.bend + norm(scan.turn) * norm(bound.half)
    return Bound(bound.center, bound.half + Vec3(room, room, room))


@inlined
def stays_clear(side: Side, other: Side, travel: Vec3, margin: float) -> bool:
    """Whether a triangle keeps to one side of the other's plane."""
    low, high = extremes(side.corners, other.corners.x, other.normal)
    change = real(dot(travel, other.normal)) * side.sign
    return low + min(change, 0.0) > margin or high + max(change, 0.0) < -margin


@kernel
def try_triangles(query: Query) -> None:
    scan, mine, theirs = query.scan, query.scan.mine, query.scan.theirs
    depth = crossing_depth(mine.corners, mine.normal, theirs.corners, theirs.normal, 0.01 * query.slop)
    if depth > max(scan.tangle, TANGLED * query.slop):
        scan.tangle, scan.tangle_point = (
            depth,
            crossing_point(mine.corners, mine.normal, theirs.corners, theirs.normal),
        )
    # A crossing vouches for the features of just these two triangles, whichever others they belong to.
    scan.is_crossed = depth > 0 and scan.skin > 0
    shift = SHARED if scan.is_crossed else 0
    roles, other_roles = mine.roles >> shift, theirs.roles >> shift
    query.work += 12
    for place in range(3):
        if roles & CORNER << place:
            try_corner(query, mine, place, theirs)
        if other_roles & CORNER << place:
            try_corner(query, theirs, place, mine)
        for other_place in range(3 if roles & EDGE << place else 0):
            if other_roles & EDGE << other_place:
                try_edges(query, place, other_place)


@kernel
def scan_triangle(query: Query, triangle: int) -> None:
    scan, mine, theirs = query.scan, query.scan.mine, query.scan.theirs
    mine.index, mine.corners = triangle, placed_corners(mine.pose, corners_of(mine.mesh, triangle))
    mine.normal, mine.roles = normal_of(mine.corners), mine.mesh.roles[triangle]
    tight = bound_of(mine.corners, 0.0)
    bound, travel = widened(scan, tight), travel_at(scan, tight.center)
    margin = real(bound.half.x - tight.half.x)
    leaf, query.work = next_leaf(theirs.mesh, 0, bound, travel), query.work + 20
    while leaf:
        first, stop = triangles_of(theirs.mesh, leaf)
        for index in range(first, stop):
            corners = corners_of(theirs.mesh, index)
            if sweep_meets(bound, travel, bound_of(corners, 0.0)):
                theirs.index, theirs.corners, theirs.normal = index, corners, normal_of(corners)
                theirs.roles = theirs.mesh.roles[index]
                if not (
                    stays_clear(mine, theirs, travel, margin) or stays_clear(theirs, mine, travel, margin)
                ):
                    try_triangles(query)
        leaf, query.work = next_leaf(theirs.mesh, leaf, bound, travel), query.work + 10


@kernel
def add_way_out(query: Query) -> None:
    """Add a spot that parts the meshes, if they cross deeper than their spots show."""
    scan, way_out = query.scan, query.exit
    for candidate in part(query.candidates, 0, query.candidate_count):
        if candidate.gap < -0.5 * scan.tangle:
            return
    if not recall(way_out, query.b.geometry, query.a.geometry, scan.mine.pose):
        call(query.a.geometry.untangle, query)
    gap = -max(way_out.distance, scan.tangle)
    add_candidate(query, scan.tangle_point, gap, way_out.direction, ZERO, way_out.direction, gap)


@routine
def collide_meshes(query: Query) -> None:
    begin_scan(query)
    scan, mesh, chunk = query.scan, query.a.geometry, -query.triangle_index
    node = chunk
    while node:
        bound, query.work = (
            widened(scan, placed_bound(scan.mine.pose, node_bound(mesh, node), 0.0)),
            query.work + 15,
        )
        first, stop = triangles_of(mesh, node)
        if first < stop and next_leaf(query.b.geometry, 0, bound, travel_at(scan, bound.center)):
            if not is_leaf(mesh, node):
                node *= 2
                continue
            for triangle in range(first, stop):
                scan_triangle(query, triangle)
        node = node_after(node, chunk)
    if scan.tangle > 0:
        add_way_out(query)
    take_candidates(query, query.b.pose, scan.margin)
