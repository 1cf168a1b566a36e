"""The start of a tick: where everything is, and which pairs may touch before its end."""

from __future__ import annotations

from ..algebra.vectors import ZERO, Vec3, dot, norm
from ..collision.colliders import PLANE, Collider, extents, velocity_at
from ..collision.pairs import Pair, points_in, retire_unlisted
from ..integrators.stepper import revisit
from ..integrators.steps import TIME_FUZZ
from ..language import call, formula, kernel, larger, part, real, run_all, stage
from ..stepping.advance import ARRIVED, PAUSED
from .approach import (
    CAUTION,
    NEAR,
    approach_at,
    felt_acceleration,
    find_points,
    pressing_at,
    range_of,
    sweep_of,
    travel_of,
)
from .clusters import place_colliders
from .impacts import is_fast, restitution_of
from .islands import ASLEEP, ENGAGED, SMOOTH, Mover
from .world import SLOP, World, mover_of, size_of

ENDLESS = 1e300
# How many bodies a blow is foreseen to pass through within one tick.
MOST_PASSES = 8
# Of the smaller body's size: a path that may stray further than this within a tick is not straight.
SWERVE = 0.05


@kernel
def run_smooth(world: World, mover: Mover, until: float) -> None:
    """Record its samples up to a time, and leave its system evaluated there."""
    run = world.run
    run.islands, run.island, run.until, run.budget = mover.alone, 0, until, 1 << 60
    call(world.stages.advance, run)
    world.budget -= (1 << 60) - run.budget
    if run.status != ARRIVED:
        world.status, world.culprit = run.status, mover.index


@kernel
def catch_up(world: World, mover: Mover) -> None:
    island, stepper, system = mover.alone[0], mover.stepper, mover.stepper.system
    if world.is_rehearsal:
        revisit(stepper)
    elif mover.state == SMOOTH:
        run_smooth(world, mover, world.time)
    elif mover.state == ENGAGED:
        stepper.start, system.epoch = world.time, world.time * (1 + TIME_FUZZ)
        call(world.stages.sense, mover)
        if island.breaks[island.next_break] <= system.epoch:
            while island.breaks[island.next_break] <= system.epoch:
                island.next_break += 1
            run_all(mover.jumps)
            call(world.stages.sense, mover)
        run_all(island.watchers)
    place_colliders(mover)


@formula
def _ahead(travel: Vec3) -> Vec3:
    return Vec3(larger(travel.x, 0.0), larger(travel.y, 0.0), larger(travel.z, 0.0))


@kernel
def bound(world: World, collider: Collider, boost: float, span: float) -> None:
    bounds, geometry, center = world.sweep.bounds[collider.index], collider.geometry, collider.pose.position
    motion, leeway = velocity_at(collider, center), 0.0
    if span > 0:
        leeway = CAUTION * sweep_of(collider, motion.angular, span)[0] + NEAR * collider.size + boost
        leeway += (world.gravity + felt_acceleration(collider)) * span * span
    travel, half = (
        motion.linear * (CAUTION * span),
        extents(collider.pose.rotation, geometry.half, geometry.radius + leeway),
    )
    if collider.kind == PLANE:
        half = Vec3(ENDLESS, ENDLESS, ENDLESS)
    bounds.low, bounds.high = center - half - _ahead(-travel), center + half + _ahead(travel)
    bounds.leeway = leeway + real(norm(travel))


@kernel
def judge(world: World, pair: Pair, span: float) -> bool:
    """Decide whether it is live. True if it may send a mover further than was foreseen."""
    mine, theirs = mover_of(world, pair.a), mover_of(world, pair.b)
    boost = max(mine.boost, theirs.boost)
    unforeseen = world.gravity if mine.state == ENGAGED or theirs.state == ENGAGED else 0.0
    travel, bend = travel_of(pair, span)
    reach = 4 * SLOP * size_of(pair) + bend + boost + unforeseen * span * span
    # The points were chosen for a straight path.
    swerves = boost + bend > SWERVE * size_of(pair)
    pair.live, fastest = swerves and pair.gap < boost + CAUTION * travel, 0.0
    for point in points_in(world.pool, pair):
        place = pair.a.pose.position + point.offset
        approach = real(approach_at(pair, place))
        room = real(point.gap) - reach - CAUTION * span * max(approach, 0.0)
        if room < 0 or dot(point.force, pair.normal) > 0 or room < pressing_at(pair, place) * span * span:
            pair.live, fastest = True, max(fastest, approach)
    if not pair.live:
        pair.twist = ZERO
        return False
    if not (restitution_of(pair) > 0 or is_fast(world, pair, max(fastest, boost / span))):
        return False
    # A blow can turn all of their motion, spin included, into any direction.
    if fastest > world.gravity * world.tick:
        boost = max(boost, travel * (1 + real(restitution_of(pair))))
    grown = False
    for mover in (mine, theirs):
        if mover is not world.ground and boost > CAUTION * mover.boost + 4 * SLOP * size_of(pair):
            mover.boost, grown = boost, True
    return grown


@stage
def survey(world: World) -> None:
    """It changes no motion, so it can be done again once the pool has grown."""
    pool, span = world.pool, world.end - world.time
    for mover in world.movers:
        mover.boost = 0.0
        if world.status == PAUSED:
            catch_up(world, mover)
    if world.status != PAUSED:
        return
    if not pool.sweep:
        for collider in world.ground.colliders:
            bound(world, collider, 0.0, 0.0)
    world.sweep.until = world.end
    for _ in range(MOST_PASSES):
        for mover in world.movers:
            for collider in mover.colliders:
                bound(world, collider, mover.boost, span)
        call(world.stages.list_pairs, world.sweep)
        if pool.is_full:
            return
        grown = False
        for slot in part(pool.listed, 0, pool.count):
            pair = pool.pairs[slot]
            mine, theirs = mover_of(world, pair.a), mover_of(world, pair.b)
            if min(mine.state, theirs.state) < ASLEEP or mine.boost + theirs.boost > 0:
                reach = range_of(world, pair, span)
                if pair.measured != world.ticks or reach > pair.range:
                    find_points(world, pair, span, reach)
                grown |= judge(world, pair, span)
        if not grown:
            break
    retire_unlisted(pool)
    world.budget -= 4 * pool.count + len(world.colliders)
