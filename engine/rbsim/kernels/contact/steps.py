"""Taking one cluster across a tick: measure, plan, then kick and move or take an impact, until it is there."""

from __future__ import annotations

import math

from ..integrators.stepper import displace
from ..integrators.steps import LARGEST_STATE, TIME_FUZZ
from ..language import Scalar, call, kernel, real, routine, smaller
from ..stepping.advance import DIVERGED, NEEDS_ROOM, PAUSED, STALLED, TORN
from .approach import blow_margin, find_points, range_of, travel_of
from .easing import read_shifts
from .islands import ContactIsland, evaluate_island
from .samples import record_until
from .step_control import choose_usual_step
from .tolerances import FASTEST_DEPENETRATION, TORN_LOOP, TORN_STEPS, size_of
from .world import (
    BEGIN_IMPACT,
    BEGIN_KICK,
    BEGIN_STEP,
    END_CLUSTER,
    MEASURE,
    PLAN_STEP,
    World,
    go_to,
    island_of,
    members_of,
    slots_of,
)


@kernel
def fail(world: World, island: ContactIsland, status: int) -> None:
    world.status, world.culprit, island.smooth[0].status = status, island.index, status


@kernel
def has_pending_kick(world: World) -> bool:
    pending_kick = 0.0
    for index in members_of(world):
        pending_kick += world.islands[index].pending_kick
    return pending_kick > 0


@kernel
def ends_at_break(world: World) -> bool:
    limit = world.run.horizon
    for index in members_of(world):
        smooth = world.islands[index].smooth[0]
        limit = min(limit, smooth.breaks[smooth.next_break])
    return world.end * (1 + TIME_FUZZ) >= limit


@routine
def begin_step(world: World) -> None:
    """Evaluate the cluster where it stands. With no pairs, or at a break, it has only its pending kick to take."""
    world.is_closing = not world.pair_count or world.now >= world.end
    if world.is_closing and not (has_pending_kick(world) and (not world.pair_count or ends_at_break(world))):
        go_to(world, END_CLUSTER)
        return
    for index in members_of(world):
        island = world.islands[index]
        evaluate_island(island, world.now, world.routines.evaluate_forces)
        world.budget -= 3 * len(island.stepper.system.links)
    go_to(world, MEASURE)


@routine
def measure_pairs(world: World) -> None:
    while world.cursor < world.pair_count:
        if world.budget <= 0:
            return
        pair, world.cursor = world.pool.pairs[world.pair_slots[world.cursor]], world.cursor + 1
        speed = travel_of(pair, world.usual_step)[0] / world.usual_step
        reach = range_of(world, pair, world.usual_step, speed * world.usual_step)
        reach += blow_margin(world, pair) * world.lands_hard
        if world.moved_for > 0:
            pair.gap -= range_of(world, pair, world.moved_for, speed * world.moved_for)
            pair.gap -= 2 * FASTEST_DEPENETRATION * size_of(pair) * world.depenetrates
        if pair.gap > reach and not pair.count:
            world.budget -= 1
        else:
            find_points(world, pair, world.usual_step, reach)
    world.moved_for = 0.0
    go_to(world, PLAN_STEP)


@kernel
def has_room(world: World) -> bool:
    blocks = entries = 0
    for index in members_of(world):
        island = world.islands[index]
        blocks, entries = blocks + len(island.rows), entries + 2 * len(island.rows) * island.depth
    for slot in slots_of(world):
        pair = world.pool.pairs[slot]
        depth, count = (
            island_of(world, pair.a).depth + island_of(world, pair.b).depth,
            pair.count + (pair.count > 0),
        )
        blocks, entries = blocks + count, entries + count * depth
    world.needed_blocks, world.needed_entries = blocks, entries
    return (
        blocks <= len(world.solver.blocks)
        and entries <= len(world.solver.entries)
        and world.event_count + world.pair_count <= len(world.events)
        and world.finding_count + world.pair_count < len(world.findings)
    )


@kernel
def kick_then(world: World, step: Scalar, phase: int) -> None:
    world.step, world.planned_step, world.after_move, world.bends = step, real(step), phase, True
    go_to(world, BEGIN_KICK)


@routine
def plan_step(world: World) -> None:
    if not has_room(world):
        world.status = NEEDS_ROOM
        return
    fastest = choose_usual_step(world)
    if world.usual_step < world.run.slowest_pace:
        fail(world, fastest, STALLED)
        return
    call(world.routines.find_next_impact, world)
    if world.is_closing:
        kick_then(world, 0.0 * world.lateness, END_CLUSTER)
    elif not world.is_due:
        left = world.end - world.now - world.lateness
        even = left / max(math.ceil(real(left) / world.usual_step - 1e-6), 1)
        world.cuts = world.cuts + 1 if world.wait < even else world.cuts // 2
        kick_then(world, smaller(even, world.wait), BEGIN_STEP)
    elif has_pending_kick(world):
        kick_then(world, 0.0 * world.lateness, BEGIN_IMPACT)
    else:
        go_to(world, BEGIN_IMPACT)


@kernel
def check(world: World, island: ContactIsland) -> None:
    stepper, constraints = island.stepper, island.constraints
    for index in range(len(stepper.y0) - 1):
        if not abs(real(stepper.y0[index])) < LARGEST_STATE:
            stepper.worst = index
            fail(world, island, DIVERGED)
    is_open = False
    for index in range(len(constraints.equalities)):
        row = constraints.equalities[index]
        if abs(real(row.error)) > TORN_LOOP * row.unit:
            is_open, constraints.worst = True, index
    island.open_for = island.open_for + real(world.step / world.turning_step) if is_open else 0.0
    if island.open_for > TORN_STEPS:
        fail(world, island, TORN)


@kernel
def move_island(world: World, island: ContactIsland) -> None:
    stepper, nv, step = island.stepper, len(island.change), world.step
    for place in range(nv):
        stepper.y0[nv + place] += island.change[place]
    if world.depenetrates and island.is_lone:
        displace(stepper.system, stepper.q0, island.shift, stepper.q0)
    elif world.depenetrates:
        call(world.routines.shift_links, island)
    if step > 0:
        for place in range(2 * nv, len(stepper.y0) - 1):
            stepper.y0[place] += stepper.slopes[place] * step
        island.duration = step
        call(world.routines.coast, island)
    island.pending_kick = 0.5 * step
    world.budget -= (2 if island.is_lone else 10 * island.pieces) * len(stepper.system.links)


@routine
def move(world: World) -> None:
    """Apply the kick that has been solved, and coast."""
    if not world.cursor:
        world.cursor = 1
        for index in members_of(world):
            check(world, world.islands[index])
        if world.depenetrates:
            read_shifts(world)
    step, strays = world.step, world.depenetrates
    if world.status != PAUSED or not record_until(world, world.now + 0.5 * real(step)):
        return
    for index in members_of(world):
        move_island(world, world.islands[index])
        strays |= not world.islands[index].is_lone
    if step > 0:
        if world.floats and strays:
            world.since = step
            call(world.routines.restore_momentum, world)
        is_last = step >= world.end - world.now - world.lateness
        world.now = world.end if is_last else min(world.now + real(step), world.end)
        world.lateness += step - real(step)
        world.impacts, world.moved_for = 0, real(step)
    go_to(world, world.after_move)
