"""Pairs of colliders that are near each other. They last from step to step, and carry the forces of the last."""

from __future__ import annotations

import math

from ..algebra.spatial import NO_WRENCH, Wrench
from ..algebra.vectors import ZERO, Mat3, Vec3, dot
from ..language import Record, Scalar, Table, count_up, expect, inlined, kernel, part, real, routine
from .colliders import Collider
from .flows import flow_on
from .manifold import MOST_POINTS
from .query import Query

# The pairs by which memory is fetched ahead.
AHEAD = 3


class Point(Record):
    offset: Vec3  # from the origin of a
    gap: Scalar
    normal: Vec3
    feature: Vec3
    other_feature: Vec3
    force: Vec3  # on a
    approach: float  # the speed at which it closes
    wait: Scalar  # the time until its impact
    closes: bool  # fast enough for an impact, now or later
    in_impact: bool  # it is about to be dealt with as an impact
    triangle: int  # of a mesh that deforms


class Pair(Record):
    a: Collider
    b: Collider
    seen: int  # the last round that listed it
    measured: int  # the last tick in which it was looked at
    clearance: float  # its gap as last found, with both odometers then
    count: int
    may_touch: bool  # in this tick
    deforms: bool  # one side of it

    triangle: int
    slot: int  # from 1; zero while the record is unused
    next: int  # in its hash chain, or among the unused
    is_listed: bool  # it is not while it sleeps
    range: float  # within which its points are known
    span: float
    gap: float
    normal: Vec3
    approach: float  # of its fastest point
    blow: float  # that of those which may touch in this tick, if it is more than a step's fall gives
    is_slow: bool  # its points hardly move in a span
    is_timed: bool  # some may be marked for an impact
    twist: Vec3  # the torque of rolling and spinning friction
    load: Wrench  # all that a gets, about its origin

    in_round: bool
    is_struck: bool  # it closes in that round, and does not just pass the blow on
    least_bounce: float  # a slower approach is no impact
    struck_with: Vec3  # in the last kick, and at this point:
    struck_at: Vec3
    is_rammed: bool  # neither gives way, and they meet in this tick
    crushed: float  # the depth of overlap that counts as none
    event: int  # its last, from 1
    reported: float  # the overlap at which it was last reported, as crushed or as not solved

    # How it stood when its points were last moved, and how far they have come since they were found.
    drift: float
    rotation: Mat3
    other_rotation: Mat3
    apart: Vec3


class Find(Record):
    """A pair that is near, and not yet in the list."""

    order: int
    triangle: int
    a: Collider
    b: Collider
    slot: int


class Pool(Record):
    pairs: Table[Pair]
    points: Table[Point]  # MOST_POINTS for each
    chains: Table[int]  # a power of two long
    used: int
    unused: int  # the first of a chain
    held: int  # how many are in use

    listed: Table[int]  # in an order that does not depend on how they were found
    count: int
    round: int
    finds: Table[Find]
    find_count: Table[int]  # a shared counter, which may pass their length
    ranks: Table[int]
    is_full: bool


@kernel
def points_in(pool: Pool, pair: Pair) -> Table[Point]:
    return part(pool.points, pair.slot * MOST_POINTS, pair.count)


@inlined
def pair_at(pool: Pool, slots: Table[int], place: int) -> Pair:
    """One of many that are gone through in order. They lie all over a memory that may be too large for the caches."""
    if place + 2 * AHEAD < len(slots):
        expect(pool.pairs[slots[place + 2 * AHEAD]])
        for point in points_in(pool, pool.pairs[slots[place + AHEAD]]):
            expect(point)
    return pool.pairs[slots[place]]


@kernel
def order_of(a: Collider, b: Collider) -> int:
    return min(a.index, b.index) << 31 | max(a.index, b.index)


@kernel
def chain_of(pool: Pool, a: Collider, b: Collider, triangle: int) -> int:
    return (a.index * 73856093 + b.index * 19349663 + triangle * 83492791) & (len(pool.chains) - 1)


@kernel
def slot_of(pool: Pool, a: Collider, b: Collider, triangle: int) -> int:
    slot = pool.chains[chain_of(pool, a, b, triangle)]
    while slot and not (
        pool.pairs[slot].a is a and pool.pairs[slot].b is b and pool.pairs[slot].triangle == triangle
    ):
        slot = pool.pairs[slot].next
    return slot


@kernel
def list_pair(pool: Pool, a: Collider, b: Collider, triangle: int) -> None:
    """Say that a pair is near. Threads may do so side by side, and `take_in_finds` follows."""
    pair = pool.pairs[slot_of(pool, a, b, triangle)]
    if pair.is_listed:
        pair.seen = pool.round
        return
    place = count_up(pool.find_count, 0, 1)
    if place < len(pool.finds):
        find = pool.finds[place]
        find.order, find.triangle, find.a, find.b = order_of(a, b), triangle, a, b


@kernel
def forget(pair: Pair) -> None:
    """Make it as new."""
    pair.count, pair.twist, pair.load, pair.may_touch, pair.event = 0, ZERO, NO_WRENCH, False, 0
    pair.normal, pair.crushed, pair.is_rammed = ZERO, 0.0, False
    pair.measured, pair.clearance, pair.drift, pair.reported = -1, -math.inf, math.inf, 0.0


@kernel
def pair_for(pool: Pool, find: Find) -> Pair:
    slot = slot_of(pool, find.a, find.b, find.triangle)
    if slot:
        return pool.pairs[slot]
    if pool.unused:
        slot, pool.unused = pool.unused, pool.pairs[pool.unused].next
    else:
        slot = pool.used = pool.used + 1
    pair, chain = pool.pairs[slot], chain_of(pool, find.a, find.b, find.triangle)
    pair.a, pair.b, pair.triangle, pair.slot, pair.next = (
        find.a,
        find.b,
        find.triangle,
        slot,
        pool.chains[chain],
    )
    pool.chains[chain], pool.held = slot, pool.held + 1
    pair.deforms = len(find.a.geometry.flows) + len(find.b.geometry.flows) > 0
    forget(pair)
    return pair


@kernel
def pace_of(pair: Pair) -> float:
    """A bound on how fast it deforms."""
    return pair.a.geometry.pace + pair.b.geometry.pace if pair.deforms else 0.0


@inlined
def flow_at(pair: Pair, point: Point, derivative: int) -> Vec3:
    """What deforming adds to the velocity of a on b, or to its acceleration."""
    if not pair.deforms:
        return ZERO
    is_mine = len(pair.a.geometry.flows) > 0
    flow = flow_on(
        pair.a if is_mine else pair.b, point.triangle, pair.a.pose.position + point.offset, derivative
    )
    return flow if is_mine else -flow


@kernel
def comes_after(order: int, triangle: int, find: Find) -> bool:
    return order > find.order or (order == find.order and triangle > find.triangle)


@kernel
def rank_finds(finds: Table[Find], ranks: Table[int]) -> None:
    """Shell's sort."""
    stride = len(ranks)
    for place in range(len(ranks)):
        ranks[place] = place
    while stride > 1:
        stride = max(stride * 5 // 11, 1)
        for place in range(stride, len(ranks)):
            index, at = ranks[place], place
            while at >= stride:
                earlier = finds[ranks[at - stride]]
                if not comes_after(earlier.order, earlier.triangle, finds[index]):
                    break
                ranks[at], at = ranks[at - stride], at - stride
            ranks[at] = index


@routine
def take_in_finds(pool: Pool) -> None:
    """Merge them into the list, unless the pool `is_full`."""
    count, stop, listed = pool.find_count[0], pool.count, pool.listed
    pool.is_full = pool.held + count >= len(pool.pairs)
    if pool.is_full:
        return
    rank_finds(pool.finds, part(pool.ranks, 0, count))
    for place in range(count):
        find = pool.finds[pool.ranks[place]]
        pair = pair_for(pool, find)
        pair.seen, pair.is_listed, find.slot = pool.round, True, pair.slot
    for place in range(count - 1, -1, -1):
        find, low, high = pool.finds[pool.ranks[place]], 0, stop
        while low < high:
            middle = pool.pairs[listed[(low + high) // 2]]
            if comes_after(order_of(middle.a, middle.b), middle.triangle, find):
                high = (low + high) // 2
            else:
                low = (low + high) // 2 + 1
        for at in range(stop - 1, low - 1, -1):
            listed[at + place + 1] = listed[at]
        listed[low + place], stop = find.slot, low
    pool.count += count


@kernel
def retire(pool: Pool, pair: Pair) -> None:
    chain = chain_of(pool, pair.a, pair.b, pair.triangle)
    if pool.chains[chain] == pair.slot:
        pool.chains[chain] = pair.next
    else:
        before = pool.pairs[pool.chains[chain]]
        while before.next != pair.slot:
            before = pool.pairs[before.next]
        before.next = pair.next
    pair.next, pool.unused, pool.held = pool.unused, pair.slot, pool.held - 1
    pair.slot, pair.count, pair.may_touch = 0, 0, False


@kernel
def renew_points(pool: Pool, pair: Pair, query: Query) -> None:
    """Take over the query's spots. Each old point leaves its force to the nearest new one."""
    origin, spots, heirs = pair.a.pose.position, query.spots, query.outline
    for place in range(query.count):
        heirs[place] = ZERO
    for old in points_in(pool, pair):
        heir, nearest = -1, math.inf
        for place in range(query.count if dot(old.force, old.force) > 0 else 0):
            apart = spots[place].point - origin - old.offset
            if dot(apart, apart) < nearest:
                heir, nearest = place, real(dot(apart, apart))
        if heir >= 0:
            heirs[heir] += old.force
    pair.count, pair.normal, pair.gap = query.count, query.normal, real(query.gap)
    points = points_in(pool, pair)
    for place in range(query.count):
        point, spot = points[place], spots[place]
        point.offset, point.gap, point.force = spot.point - origin, spot.gap, heirs[place]
        point.normal, point.feature, point.other_feature = spot.normal, spot.feature, spot.other_feature
        point.closes = point.in_impact = False
