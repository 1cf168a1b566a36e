"""Sweep and prune: boxes are kept in order along the axis in which they are most spread out."""

from __future__ import annotations

from ..algebra.vectors import ZERO, Vec3, dot, norm
from ..language import Record, Table, formula, kernel, larger, real, routine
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
    pose_in,
    triangles_of,
)
from .pairs import Pool, list_pair

# Another axis must be this much better to be worth a new sort.
STUBBORNNESS = 1.5
# Triangles share a pair with a convex shape if they are this few, and together smaller than this share of it.
MOST_IN_PATCH, PATCH = 1024, 0.7


class Bounds(Record):
    """All that a collider may reach within a tick."""

    low: Vec3
    high: Vec3
    leeway: float  # how far that is from where it stands


class Interval(Record):
    index: int
    start: float
    end: float
    low: Vec3
    high: Vec3


class Sweep(Record):
    colliders: Table[Collider]
    bounds: Table[Bounds]
    intervals: Table[Interval]
    axis: Vec3
    body_count: int
    excluded: Table[int]  # in order: lower body index * body count + higher
    until: float
    pool: Pool
    work: int  # grows by the cost of each call, in units of about 10 ns


@formula
def _squares(v: Vec3) -> Vec3:
    return Vec3(v.x * v.x, v.y * v.y, v.z * v.z)


@formula
def boxes_meet(low: Vec3, high: Vec3, other_low: Vec3, other_high: Vec3) -> bool:
    below, above = other_high - low, high - other_low
    return (below.x >= 0) & (below.y >= 0) & (below.z >= 0) & (above.x >= 0) & (above.y >= 0) & (above.z >= 0)


@kernel
def choose_axis(sweep: Sweep) -> bool:
    """Choose the axis along which the colliders are most spread out, and say whether it has changed."""
    total, squares, origin = ZERO, ZERO, sweep.colliders[0].pose.position
    for collider in sweep.colliders:
        total += collider.pose.position - origin
        squares += _squares(collider.pose.position - origin)
    spread = squares - _squares(total) / len(sweep.colliders)
    widest = larger(spread.x, larger(spread.y, spread.z))
    if dot(sweep.axis, sweep.axis) > 0 and widest <= STUBBORNNESS * dot(spread, sweep.axis):
        return False
    along_x = spread.x >= widest
    along_y = spread.y >= widest and not along_x
    sweep.axis = Vec3(1.0 * along_x, 1.0 * along_y, 1.0 * (not (along_x or along_y)))
    return True


@kernel
def sort(intervals: Table[Interval], stride: int) -> None:
    """Shell's sort, of the indices and starts. From a stride of 1 it is quick on what is nearly in order."""
    while stride:
        for place in range(stride, len(intervals)):
            index, start, at = intervals[place].index, intervals[place].start, place
            while at >= stride and intervals[at - stride].start > start:
                intervals[at].index, intervals[at].start = (
                    intervals[at - stride].index,
                    intervals[at - stride].start,
                )
                at -= stride
            intervals[at].index, intervals[at].start = index, start
        stride = 1 if stride == 2 else stride * 5 // 11


@kernel
def is_excluded(sweep: Sweep, first: int, second: int) -> bool:
    key, low, high = min(first, second) * sweep.body_count + max(first, second), 0, len(sweep.excluded)
    while low < high:
        middle = (low + high) // 2
        if sweep.excluded[middle] == key:
            return True
        low, high = (middle + 1, high) if sweep.excluded[middle] < key else (low, middle)
    return False


@kernel
def list_chunks(sweep: Sweep, a: Collider, b: Collider, leeway: float) -> None:
    """List a pair for each chunk of one mesh that is near another."""
    pose = pose_in(b.pose, a.pose)
    for chunk in a.geometry.chunks:
        sweep.work += 20
        if next_leaf(b.geometry, 0, placed_bound(pose, node_bound(a.geometry, chunk), leeway), ZERO):
            list_pair(sweep.pool, a, b, -chunk)


@kernel
def list_triangles(sweep: Sweep, a: Collider, b: Collider, leeway: float) -> None:
    """List a pair for each large triangle near a convex shape, and one for each patch of small ones."""
    mesh, core, rounding = b.geometry, Bound(ZERO, a.geometry.half), a.geometry.radius + leeway
    around, back = placed_bound(pose_in(b.pose, a.pose), core, rounding), pose_in(a.pose, b.pose)
    node, widest = 1, PATCH * outreach_of(a)
    while node:
        bound, sweep.work = node_bound(mesh, node), sweep.work + 2
        if bounds_meet(around, bound) and bounds_meet(core, placed_bound(back, bound, rounding)):
            first, stop = triangles_of(mesh, node)
            if stop - first <= MOST_IN_PATCH and norm(bound.half) < widest:
                list_pair(sweep.pool, a, b, -node)
            elif is_leaf(mesh, node):
                for triangle in range(first, stop):
                    if bounds_meet(around, bound_of(corners_of(mesh, triangle), 0.0)):
                        list_pair(sweep.pool, a, b, triangle)
            else:
                node *= 2
                continue
        node = node_after(node, 1)


@kernel
def consider(sweep: Sweep, a: Collider, b: Collider) -> None:
    if a.kind > b.kind or (a.kind == b.kind and a.index > b.index):
        a, b = b, a
    sweep.work += 3
    if (
        a.link is b.link
        or a.kind == PLANE
        or not a.groups & b.groups
        or min(a.yields_from, b.yields_from) >= sweep.until
        or is_excluded(sweep, a.body.index, b.body.index)
    ):
        return
    leeway = sweep.bounds[a.index].leeway + sweep.bounds[b.index].leeway
    if b.kind < TRIANGLES:
        list_pair(sweep.pool, a, b, 0)
    elif b.kind == PLANE:
        around = placed_bound(
            pose_in(b.pose, a.pose), Bound(ZERO, a.geometry.half), a.geometry.radius + leeway
        )
        # A plane that turns moves ever faster further out.
        if around.center.z <= around.half.z or len(b.link.dofs):
            list_pair(sweep.pool, a, b, 0)
    elif a.kind == TRIANGLES:
        if a.geometry.reach > b.geometry.reach:
            a, b = b, a
        list_chunks(sweep, a, b, leeway)
    else:
        list_triangles(sweep, a, b, leeway)


@routine
def list_pairs(sweep: Sweep) -> None:
    intervals, pool, turned = sweep.intervals, sweep.pool, choose_axis(sweep)
    for interval in intervals:
        interval.start = real(dot(sweep.bounds[interval.index].low, sweep.axis))
    sort(intervals, len(intervals) // 2 if turned else 1)
    for interval in intervals:
        bounds = sweep.bounds[interval.index]
        interval.low, interval.high, interval.end = (
            bounds.low,
            bounds.high,
            real(dot(bounds.high, sweep.axis)),
        )

    pool.sweep, pool.count, pool.is_full = pool.sweep + 1, 0, False
    for place in range(len(intervals)):
        mine = intervals[place]
        low, high, end = mine.low, mine.high, mine.end
        for later in range(place + 1, len(intervals)):
            other = intervals[later]
            if other.start > end:
                sweep.work += 3 + (later - place) // 4
                break
            if boxes_meet(low, high, other.low, other.high):
                consider(sweep, sweep.colliders[mine.index], sweep.colliders[other.index])
