"""Finding the pairs that are near. Each collider has a box with room to spare, and looks again when it leaves that."""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Mat3, Vec3, cross, dot, norm
from ..language import Record, Scalar, Table, count_up, formula, kernel, routine
from .boxes import Box, BoxTree, boxes_meet, lies_in
from .colliders import PLANE, TRIANGLES, Collider, outreach_of
from .meshes import (
    Bound,
    bound_of,
    bounds_meet,
    corners_of,
    is_leaf,
    next_leaf,
    node_after,
    node_bound,
    placed_bound,
    placed_corners,
    pose_in,
    triangles_of,
)
from .pairs import Pair, Pool, list_pair

# Triangles share a pair with a convex shape if they are this few, and together smaller than this share of it.
MOST_IN_PATCH, PATCH = 1024, 0.7
# A box with this many times the room that a new one would get is made anew.
ROOMY = 3.0


class Listed(Record):
    """How a collider's pairs were listed."""

    round: int  # of the pool, in which that was
    leeway: float  # how far it could go
    until: float  # and its odometer after that


class Search(Record):
    colliders: Table[Collider]
    listed: Table[Listed]
    tree: BoxTree
    moved_count: Table[int]  # a shared counter
    body_count: int
    excluded: Table[int]  # in order: lower body index * body count + higher
    pool: Pool


class Scout(Record):
    """One thread's part in a search."""

    search: Search
    collider: Collider
    work: int  # grows by the cost of each call, in units of about 10 ns


@kernel
def keep_boxed(search: Search, collider: Collider, box: Box, spare: float) -> None:
    """See that its pairs are listed for all that it may reach, which is that box and its `leeway`."""
    listed, tree, leeway = search.listed[collider.index], search.tree, collider.leeway + spare
    fits = collider.odometer + collider.leeway <= listed.until and listed.leeway <= ROOMY * leeway
    if listed.round and fits and lies_in(box, tree.boxes[collider.index]):
        return
    room = Vec3(spare, spare, spare)
    tree.boxes[collider.index] = Box(box.low - room, box.high + room)
    listed.round, listed.leeway, listed.until = search.pool.round, leeway, collider.odometer + leeway
    tree.moved[count_up(search.moved_count, 0, 1)] = collider.index


@kernel
def is_stale(search: Search, pair: Pair) -> bool:
    """Whether one of its colliders has looked again, and not found it."""
    return pair.seen < max(search.listed[pair.a.index].round, search.listed[pair.b.index].round)


@kernel
def reach_of(search: Search, collider: Collider) -> float:
    """How far it may go from where it is before it looks again."""
    return search.listed[collider.index].until - collider.odometer


@kernel
def is_excluded(search: Search, first: int, second: int) -> bool:
    key, low, high = min(first, second) * search.body_count + max(first, second), 0, len(search.excluded)
    while low < high:
        middle = (low + high) // 2
        if search.excluded[middle] == key:
            return True
        low, high = (middle + 1, high) if search.excluded[middle] < key else (low, middle)
    return False


@kernel
def list_chunks(scout: Scout, a: Collider, b: Collider, leeway: float) -> None:
    """List a pair for each chunk of one mesh that is near another."""
    pose = pose_in(b.pose, a.pose)
    for chunk in a.geometry.chunks:
        scout.work += 20
        if next_leaf(b.geometry, 0, placed_bound(pose, node_bound(a.geometry, chunk), leeway), ZERO):
            list_pair(scout.search.pool, a, b, -chunk)


@formula
def _is_near(corners: Mat3, core: Bound, rounding: Scalar, reach: float) -> bool:
    """Whether a triangle may touch what is at the origin, within both a rounded box and a ball."""
    normal = cross(corners.y - corners.x, corners.z - corners.x)
    half, length = core.half, norm(normal)
    height = abs(normal.x) * half.x + abs(normal.y) * half.y + abs(normal.z) * half.z + rounding * length
    is_near = abs(dot(normal, corners.x)) <= height
    for start, end in (corners.x, corners.y), (corners.y, corners.z), (corners.z, corners.x):
        inward = cross(normal, end - start)
        is_near &= dot(inward, start) <= reach * norm(inward)
    return is_near


@kernel
def list_triangles(scout: Scout, a: Collider, b: Collider, leeway: float) -> None:
    """List a pair for each large triangle near a convex shape, and one for each patch of small ones."""
    mesh, core, rounding = b.geometry, Bound(ZERO, a.geometry.half), a.geometry.radius + leeway
    around, back = placed_bound(pose_in(b.pose, a.pose), core, rounding), pose_in(a.pose, b.pose)
    node, widest = 1, PATCH * outreach_of(a)
    while node:
        bound, scout.work = node_bound(mesh, node), scout.work + 2
        if bounds_meet(around, bound) and bounds_meet(core, placed_bound(back, bound, rounding)):
            first, stop = triangles_of(mesh, node)
            if stop - first <= MOST_IN_PATCH and norm(bound.half) < widest:
                list_pair(scout.search.pool, a, b, -node)
            elif is_leaf(mesh, node):
                for triangle in range(first, stop):
                    corners = corners_of(mesh, triangle)
                    if bounds_meet(around, bound_of(corners, 0.0)) and _is_near(
                        placed_corners(back, corners), core, rounding, outreach_of(a) + leeway
                    ):
                        list_pair(scout.search.pool, a, b, triangle)
            else:
                node *= 2
                continue
        node = node_after(node, 1)


@kernel
def may_ram(a: Collider, b: Collider) -> bool:
    """Whether one is glued and they can move on each other. If neither gives way, the glue must."""
    return max(a.shard, b.shard) > 0 and len(a.link.dofs) + len(b.link.dofs) > 0


@kernel
def consider(scout: Scout, a: Collider, b: Collider) -> None:
    search, scout.work = scout.search, scout.work + 3
    if a.kind > b.kind or (a.kind == b.kind and a.index > b.index):
        a, b = b, a
        if search.listed[a.index].round == search.pool.round:
            # It is looking too.
            return
    if (
        a.link is b.link
        or a.kind == PLANE
        or not a.groups & b.groups
        or (min(a.yields_from, b.yields_from) == math.inf and not may_ram(a, b))
        or is_excluded(search, a.body.index, b.body.index)
    ):
        return
    leeway = reach_of(search, a) + reach_of(search, b)
    if b.kind < TRIANGLES:
        if norm(a.pose.position - b.pose.position) <= outreach_of(a) + outreach_of(b) + leeway:
            list_pair(search.pool, a, b, 0)
    elif b.kind == PLANE:
        around = placed_bound(
            pose_in(b.pose, a.pose), Bound(ZERO, a.geometry.half), a.geometry.radius + leeway
        )
        # A plane that turns moves ever faster further out.
        if around.center.z <= around.half.z or len(b.link.dofs):
            list_pair(search.pool, a, b, 0)
    elif a.kind == TRIANGLES:
        if a.geometry.reach > b.geometry.reach:
            a, b = b, a
        list_chunks(scout, a, b, leeway)
    else:
        list_triangles(scout, a, b, leeway)


@routine
def look_around(scout: Scout) -> None:
    """List the pairs of its collider."""
    search, collider = scout.search, scout.collider
    nodes, box, node = search.tree.nodes, search.tree.boxes[collider.index], 1
    while node:
        scout.work += 1
        if boxes_meet(box, nodes[node]):
            if 2 * node < len(nodes):
                node *= 2
                continue
            place = node - len(nodes) // 2
            if place < len(search.colliders):
                consider(scout, collider, search.colliders[search.tree.items[place]])
        node = node_after(node, 1)
