"""The start of a tick: where everything is, and which pairs may touch before its end."""

from __future__ import annotations

from ..algebra.vectors import ZERO, Vec3, dot, norm
from ..collision.colliders import PLANE, Collider, extents, velocity_at
from ..collision.pairs import Pair, points_in, retire_unlisted
from ..constraints.rows import measure
from ..integrators.stepper import revisit
from ..integrators.steps import TIME_FUZZ
from ..language import call, formula, kernel, larger, part, real, routine, run_all
from ..stepping.advance import ARRIVED, NEEDS_ROOM, PAUSED
from .approach import (
    CAUTION,
    NEAR,
    approach_at,
    blow_margin,
    felt_acceleration,
    find_points,
    lasting_share,
    pressing_at,
    range_of,
    sweep_of,
    swing_of,
    travel_of,
    vigour_of,
)
from .impact_times import restitution_of
from .islands import ASLEEP, ENGAGED, SMOOTH, ContactIsland, place_colliders
from .tolerances import FAST, SLOP, size_of, thickness_of
from .world import FORM_CLUSTERS, LIST_PAIRS, UPDATE_PAIRS, WORK_IN_BUDGET, World, go_to, island_of

ENDLESS = 1e300
# Of the thickness: a path that may stray further than this within a tick is not straight.
SWERVE = 0.05


@kernel
def run_smooth(world: World, island: ContactIsland, until: float) -> bool:
    """Record its samples up to a time, and leave its system evaluated there. False if it has not come that far."""
    run = world.run
    run.islands, run.island, run.until, run.budget = island.smooth, 0, until, world.budget
    call(world.routines.advance, run)
    world.budget = run.budget
    if run.status != ARRIVED:
        world.status, world.culprit = run.status, island.index
    return run.status == ARRIVED


@kernel
def foresee_motion(world: World, island: ContactIsland) -> None:
    """Find how far it is to move in this tick, and how far from that by what is known before any pair."""
    span, island.travel, island.thinnest_near = world.end - world.time, 0.0, island.thickness
    island.spin = 0.0
    for link in island.stepper.system.links:
        spin = real(norm(link.velocity.angular))
        speed = real(norm(link.velocity.linear)) + spin * island.reach
        island.spin, island.travel = max(island.spin, spin), max(island.travel, speed * span)
    island.lands_hard, island.was_jolted = island.was_jolted, island.was_jolted and world.retries > 0
    island.impact_margin = island.least_margin * (island.state == ENGAGED)
    if island.travel > 0.5 * FAST * island.thickness:
        for row in island.constraints.bounded:
            measure(row)
            if row.friction <= 0 and row.rate < 0 and row.error + 2 * row.rate * span < 0:
                island.impact_margin, island.lands_hard = 2 * island.travel, True


@kernel
def advance_to_tick(world: World, island: ContactIsland) -> bool:
    smooth, stepper, system = island.smooth[0], island.stepper, island.stepper.system
    if world.is_dry_run:
        revisit(stepper)
    elif island.state == SMOOTH:
        if not run_smooth(world, island, world.time):
            return False
    elif island.state == ENGAGED:
        stepper.start, system.epoch = world.time, world.time * (1 + TIME_FUZZ)
        call(world.routines.evaluate_forces, island)
        if smooth.breaks[smooth.next_break] <= system.epoch:
            while smooth.breaks[smooth.next_break] <= system.epoch:
                smooth.next_break += 1
            run_all(island.jumps)
            call(world.routines.evaluate_forces, island)
        run_all(smooth.watchers)
    place_colliders(island)
    foresee_motion(world, island)
    world.budget -= 2 * len(system.links)
    return True


@formula
def _ahead(travel: Vec3) -> Vec3:
    return Vec3(larger(travel.x, 0.0), larger(travel.y, 0.0), larger(travel.z, 0.0))


@kernel
def bound(world: World, collider: Collider, impact_margin: float, span: float) -> None:
    bounds, geometry, center = world.sweep.bounds[collider.index], collider.geometry, collider.pose.position
    motion, leeway = velocity_at(collider, center), 0.0
    if span > 0:
        leeway = CAUTION * sweep_of(collider, motion.angular, span)[0] + NEAR * collider.size + impact_margin
        leeway += (world.gravity + felt_acceleration(world, collider, span)) * span * span
    travel, half = (
        motion.linear * (CAUTION * span),
        extents(collider.pose.rotation, geometry.half, geometry.radius + leeway),
    )
    if collider.kind == PLANE:
        half = Vec3(ENDLESS, ENDLESS, ENDLESS)
    bounds.low, bounds.high = center - half - _ahead(-travel), center + half + _ahead(travel)
    bounds.leeway = leeway + real(norm(travel))


@kernel
def widen_margin(world: World, pair: Pair, island: ContactIsland, other: ContactIsland, blow: float) -> bool:
    """Let a blow at a pair, or one that it passes on, send an island further. True if it does."""
    if island is world.ground:
        return False
    margin = max(blow, other.impact_margin)
    if restitution_of(pair) <= 0:
        # It may be stopped, or carried along. A guess will do, since a tick in which it proves wrong is taken again.
        carried = other.impact_margin * other.mass / (other.mass + island.mass)
        margin = max(blow, carried, min(other.impact_margin, island.travel))
        if margin < 0.5 * FAST * island.thinnest_near:
            return False
        island.lands_hard = True
    if not margin > CAUTION * island.impact_margin + 4 * SLOP * size_of(pair):
        return False
    island.impact_margin = margin
    return True


@kernel
def widen_margins(world: World, pair: Pair, approach: float, span: float) -> bool:
    mine, theirs = island_of(world, pair.a), island_of(world, pair.b)
    restitution, blow = real(restitution_of(pair)), 0.0
    is_blow = approach > world.gravity * min(mine.longest_step, theirs.longest_step)
    thinnest = min(mine.thinnest_near, theirs.thinnest_near)
    if is_blow and (restitution > 0 or approach * span > FAST * thinnest):
        # A blow can turn all of their motion, spin included, into any direction.
        blow = vigour_of(pair) * span * (1 + restitution)
    return widen_margin(world, pair, mine, theirs, blow) | widen_margin(world, pair, theirs, mine, blow)


@kernel
def update_may_touch(world: World, pair: Pair, span: float) -> bool:
    """Decide whether it may touch in this tick. True if it may send an island further than was foreseen."""
    mine, theirs = island_of(world, pair.a), island_of(world, pair.b)
    impact_margin = max(mine.impact_margin, theirs.impact_margin)
    unforeseen = world.gravity if mine.state == ENGAGED or theirs.state == ENGAGED else 0.0
    travel, bend = travel_of(pair, span)
    reach = 4 * SLOP * size_of(pair) + bend + impact_margin + unforeseen * span * span
    # The points were chosen for a straight path.
    swerves = impact_margin + bend > SWERVE * thickness_of(pair) or not pair.count
    pair.may_touch, fastest = swerves and pair.gap < impact_margin + CAUTION * travel, 0.0
    pair.may_touch |= swing_of(pair, span) > pair.gap + SWERVE * thickness_of(pair)
    lasting = span * min(lasting_share(world, pair.a, span), lasting_share(world, pair.b, span))
    for point in points_in(world.pool, pair):
        approach = real(approach_at(pair, point))
        room = real(point.gap) - reach - CAUTION * span * max(approach, 0.0)
        if room < 0 or dot(point.force, point.normal) > 0 or room < pressing_at(pair, point) * span * lasting:
            pair.may_touch, fastest = True, max(fastest, approach)
    if not pair.may_touch:
        pair.twist = ZERO
        return False
    return widen_margins(world, pair, fastest, span)


@routine
def catch_up(world: World) -> None:
    """Bring each island to the start of the tick."""
    while world.cursor < len(world.islands):
        if world.budget <= 0 or not advance_to_tick(world, world.islands[world.cursor]):
            return
        world.cursor += 1
    go_to(world, LIST_PAIRS)


@routine
def list_near_pairs(world: World) -> None:
    if not world.pool.sweep:
        for collider in world.ground.colliders:
            bound(world, collider, 0.0, 0.0)
    for island in world.islands:
        for collider in island.colliders:
            bound(world, collider, island.impact_margin, world.end - world.time)
    world.sweep.until, world.sweep.work, world.has_grown = world.end, 0, False
    call(world.routines.list_pairs, world.sweep)
    world.budget -= world.pool.count + len(world.colliders) + world.sweep.work // WORK_IN_BUDGET
    if world.pool.is_full:
        world.status = NEEDS_ROOM
        return
    # A jolt that is nothing to a crate would bury the card that falls just behind it.
    for slot in part(world.pool.listed, 0, world.pool.count):
        pair = world.pool.pairs[slot]
        mine, theirs = island_of(world, pair.a), island_of(world, pair.b)
        mine.thinnest_near = min(mine.thinnest_near, thickness_of(pair))
        theirs.thinnest_near = min(theirs.thinnest_near, thickness_of(pair))
    world.ground.thinnest_near = ENDLESS
    go_to(world, UPDATE_PAIRS)


@routine
def update_pairs(world: World) -> None:
    """Find the listed pairs' points, and whether they may touch. They are listed again while a blow reaches further."""
    pool, span = world.pool, world.end - world.time
    while world.cursor < pool.count:
        if world.budget <= 0:
            return
        pair, world.cursor = pool.pairs[pool.listed[world.cursor]], world.cursor + 1
        mine, theirs = island_of(world, pair.a), island_of(world, pair.b)
        margin = blow_margin(world, pair)
        is_known = pair.measured == world.ticks and pair.margin == margin
        if not is_known and (min(mine.state, theirs.state) < ASLEEP or margin > 0):
            pair.margin, reach = margin, range_of(world, pair, span, travel_of(pair, span)[0]) + margin
            if pair.measured != world.ticks or reach > pair.range:
                find_points(world, pair, span, reach)
            world.has_grown |= update_may_touch(world, pair, span)
            world.budget -= 1
    if world.has_grown:
        go_to(world, LIST_PAIRS)
        return
    retire_unlisted(pool)
    go_to(world, FORM_CLUSTERS)
    world.status = ARRIVED if world.is_dry_run else PAUSED
