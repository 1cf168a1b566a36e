"""Pairs of colliders that are near each other. They last from step to step, and carry the forces of the last."""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Vec3, dot
from ..language import Record, Scalar, Table, kernel, part, real
from .colliders import Collider
from .manifold import MOST_POINTS
from .query import Query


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


class Pair(Record):
    a: Collider
    b: Collider
    triangle: int
    slot: int  # from 1; zero while the record is unused
    next: int  # in its hash chain, or among the unused
    seen: int  # the last sweep that listed it

    range: float  # as last measured
    span: float
    measured: int  # the tick in which that was
    gap: float
    normal: Vec3
    count: int
    twist: Vec3  # the torque of rolling and spinning friction

    may_touch: bool  # in this tick
    next_in_cluster: int
    in_round: bool
    is_struck: bool  # it closes in that round, and does not just pass the blow on
    least_bounce: float  # a slower approach is no impact
    event: int  # its last, from 1
    reported: float  # the overlap at which it was last reported, as crushed or as not solved


class Pool(Record):
    pairs: Table[Pair]
    points: Table[Point]  # MOST_POINTS for each
    chains: Table[int]  # a power of two long
    used: int
    unused: int  # the first of a chain

    listed: Table[int]
    count: int
    sweep: int
    is_full: bool


@kernel
def points_in(pool: Pool, pair: Pair) -> Table[Point]:
    return part(pool.points, pair.slot * MOST_POINTS, pair.count)


@kernel
def chain_of(pool: Pool, a: Collider, b: Collider, triangle: int) -> int:
    return (a.index * 73856093 + b.index * 19349663 + triangle * 83492791) & (len(pool.chains) - 1)


@kernel
def list_pair(pool: Pool, a: Collider, b: Collider, triangle: int) -> None:
    chain = chain_of(pool, a, b, triangle)
    slot = pool.chains[chain]
    while slot and not (
        pool.pairs[slot].a is a and pool.pairs[slot].b is b and pool.pairs[slot].triangle == triangle
    ):
        slot = pool.pairs[slot].next
    if not slot:
        if pool.unused:
            slot, pool.unused = pool.unused, pool.pairs[pool.unused].next
        elif pool.used + 1 < len(pool.pairs):
            slot = pool.used = pool.used + 1
        else:
            pool.is_full = True
            return
        pair = pool.pairs[slot]
        pair.a, pair.b, pair.triangle, pair.slot, pair.next = a, b, triangle, slot, pool.chains[chain]
        pair.count, pair.twist, pair.may_touch, pair.measured, pair.event = 0, ZERO, False, -1, 0
        pair.reported = 0.0
        pool.chains[chain] = slot
    pool.pairs[slot].seen, pool.listed[pool.count] = pool.sweep, slot
    pool.count += 1


@kernel
def retire_unlisted(pool: Pool) -> None:
    for pair in part(pool.pairs, 1, pool.used):
        if pair.slot and pair.seen != pool.sweep:
            chain = chain_of(pool, pair.a, pair.b, pair.triangle)
            if pool.chains[chain] == pair.slot:
                pool.chains[chain] = pair.next
            else:
                before = pool.pairs[pool.chains[chain]]
                while before.next != pair.slot:
                    before = pool.pairs[before.next]
                before.next = pair.next
            pair.next, pool.unused, pair.slot = pool.unused, pair.slot, 0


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
