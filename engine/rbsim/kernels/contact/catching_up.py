"""The start of a tick: where all that is awake stands, and how far it may go before the end."""

from __future__ import annotations

import math

from ..algebra.vectors import Vec3, norm
from ..collision.boxes import ENDLESS, Box
from ..collision.broad import keep_boxed
from ..collision.colliders import PLANE, Collider, extents
from ..constraints.rows import measure
from ..integrators.stepper import revisit
from ..integrators.steps import TIME_FUZZ
from ..language import call, formula, kernel, larger, real, routine, run_all
from ..stepping.advance import ARRIVED
from .approach import CAUTION, felt_acceleration, sweep_of
from .islands import ASLEEP, ENGAGED, SMOOTH, ContactIsland, collider_at, collider_count
from .jobs import GRAIN, share_of, share_out
from .retries import remember_island
from .tolerances import FAST
from .world import LIST_PAIRS, Worker, World, awake_of, go_to, island_of

# Of the size: the room that a collider's box has to spare, and the most that it gets on top for its next ticks.
SPARE, SPARE_FOR_TRAVEL = 0.03, 0.1
# The latter for a steered robot, whose quick limbs have few neighbours.
SPARE_FOR_LIMBS = 0.5
# It gets that most if it would travel its size in so many ticks.
SPARE_TICKS = 20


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
def list_awake(world: World) -> None:
    if not world.has_awake:
        world.awake_count, world.has_awake = 0, True
        for island in world.islands:
            if island.state < ASLEEP:
                world.awake[world.awake_count], world.awake_count = island.index, world.awake_count + 1


@kernel
def foresee_motion(world: World, island: ContactIsland) -> None:
    """Find how far it is to move in this tick, and how far from that by what is known before any pair."""
    span, island.travel, island.thinnest_near = world.end - world.time, 0.0, island.thickness
    for link in island.links:
        speed = real(norm(link.velocity.linear) + norm(link.velocity.angular) * island.reach)
        island.travel = max(island.travel, (speed + island.deforming_pace) * span)
    island.lands_hard, island.was_jolted = island.was_jolted, island.was_jolted and world.retries > 0
    island.impact_margin = island.least_margin * (island.state == ENGAGED)
    if island.travel > 0.5 * FAST * island.thickness:
        for row in island.constraints.bounded:
            measure(row)
            if row.friction <= 0 and row.rate < 0 and row.error + 2 * row.rate * span < 0:
                island.impact_margin, island.lands_hard = 2 * island.travel, True


@kernel
def advance_to_tick(world: World, island: ContactIsland) -> None:
    """Follows `run_smooth` for an island that is not engaged."""
    smooth, stepper = island.smooth[0], island.stepper
    if island.state == ENGAGED:
        stepper.start = world.time
        if not island.is_plain or len(island.pushes):
            stepper.system.epoch = world.time * (1 + TIME_FUZZ)
        call(world.routines.evaluate_forces, island)
        if island.next_break <= world.time * (1 + TIME_FUZZ):
            while smooth.breaks[smooth.next_break] <= stepper.system.epoch:
                smooth.next_break += 1
            run_all(island.jumps)
            call(world.routines.evaluate_forces, island)
        run_all(smooth.watchers)
        remember_island(world, island)
    if not (island.is_plain and island.state == ENGAGED and island.next_break == math.inf):
        island.next_break = smooth.breaks[smooth.next_break]
    call(world.routines.place_colliders, island)
    foresee_motion(world, island)
    island.caught_up = world.ticks


@formula
def _ahead(travel: Vec3) -> Vec3:
    return Vec3(larger(travel.x, 0.0), larger(travel.y, 0.0), larger(travel.z, 0.0))


@kernel
def bound(world: World, collider: Collider, impact_margin: float, span: float) -> None:
    geometry, center, leeway, spare = collider.geometry, collider.pose.position, 0.0, 0.0
    travel = collider.motion.linear * (CAUTION * span)
    if span > 0:
        swing, size = (
            CAUTION * sweep_of(collider, collider.tumbling, span)[0],
            min(collider.size, world.usual_size),
        )
        leeway = swing + CAUTION * geometry.pace * span + world.near * collider.size + impact_margin
        leeway += (world.gravity + felt_acceleration(world, collider, span)) * span * span
        most = SPARE_FOR_LIMBS if island_of(world, collider).is_steered else SPARE_FOR_TRAVEL
        spare = SPARE * size + most * min(SPARE_TICKS * (swing + real(norm(travel))), size)
    half = extents(collider.pose.rotation, geometry.half, geometry.radius + leeway)
    if collider.kind == PLANE:
        half = Vec3(ENDLESS, ENDLESS, ENDLESS)
    collider.leeway = leeway + real(norm(travel))
    box = Box(center - half - _ahead(-travel), center + half + _ahead(travel))
    keep_boxed(world.search, collider, box, spare)


@routine
def catch_up_islands(worker: Worker) -> None:
    world = worker.world
    for index in share_of(worker, awake_of(world), GRAIN):
        island = world.islands[index]
        if island.caught_up != world.ticks:
            advance_to_tick(world, island)
            worker.hand.work += 2 * len(island.links)
        for at in range(collider_count(island)):
            bound(world, collider_at(island, at), island.impact_margin, world.end - world.time)
        worker.hand.work += 1 + collider_count(island) // 2


@routine
def catch_up(world: World) -> None:
    """Bring each island to the start of the tick, and see that its boxes hold all that it may reach."""
    list_awake(world)
    while world.cursor < world.awake_count:
        island = world.islands[world.awake[world.cursor]]
        if island.state == SMOOTH and island.caught_up != world.ticks:
            if world.is_dry_run:
                revisit(island.stepper)
            elif world.budget <= 0 or not run_smooth(world, island, world.time):
                return
        world.cursor += 1
    if world.cursor == world.awake_count:
        world.pool.round, world.search.moved_count[0] = world.pool.round + 1, 0
        world.cursor += 1
        if world.pool.round == 1:
            call(world.routines.place_colliders, world.ground)
            for collider in world.colliders:
                if island_of(world, collider).state >= ASLEEP and collider.groups:
                    bound(world, collider, 0.0, 0.0)
    if share_out(world, world.routines.catch_up_islands, world.awake_count, GRAIN):
        go_to(world, LIST_PAIRS)
