"""Taking one cluster across a tick: measure, plan, then kick and move or take an impact, until it is there."""

from __future__ import annotations

import math

from ..collision.pairs import pair_at
from ..constraints.terms import MOST_TERMS
from ..integrators.steps import TIME_FUZZ
from ..language import LINE, Scalar, call, kernel, real, routine, smaller
from ..stepping.advance import NEEDS_ROOM, STALLED
from .approach import blow_margin, range_of, travel_of
from .easing import shift, trust_shifts
from .impact_times import find_next_impact, time_points
from .islands import ContactIsland
from .jobs import GRAIN, member_at, member_grain, sections_of, share_of, share_out, share_span
from .pair_blocks import has_twist
from .points import begin_item, measure
from .samples import record_until
from .solver import on_slabs
from .step_control import choose_usual_step
from .world import (
    BEGIN_IMPACT,
    BEGIN_KICK,
    BEGIN_STEP,
    END_CLUSTER,
    MEASURE,
    PLAN_STEP,
    Worker,
    World,
    cluster_leader,
    evaluate_island,
    go_to,
    island_of,
    members_of,
    slots_of,
)


@kernel
def has_pending_kick(world: World) -> bool:
    place = 0
    while place < world.member_count and not world.islands[world.members[place]].pending_kick > 0:
        place += 1
    return place < world.member_count


@routine
def evaluate_members(worker: Worker) -> None:
    world = worker.world
    for index in share_of(worker, members_of(world), member_grain(world)):
        evaluate_island(world, world.islands[index], world.now)
        worker.hand.work += 3 * len(world.islands[index].links)


@routine
def begin_step(world: World) -> None:
    """Evaluate the cluster where it stands. As it leaves contact, or at a break, it takes just its pending kick."""
    world.is_closing = not world.is_engaged or world.now >= world.end
    horizon = math.inf if world.runs_on and world.is_steered else world.run.horizon
    ends_at_break = world.end * (1 + TIME_FUZZ) >= min(horizon, world.next_jump)
    if world.is_closing and not ((not world.is_engaged or ends_at_break) and has_pending_kick(world)):
        go_to(world, END_CLUSTER)
    elif share_out(world, world.routines.evaluate_members, world.member_count, member_grain(world)):
        go_to(world, MEASURE)


@routine
def measure_slots(worker: Worker) -> None:
    world, span = worker.world, worker.world.usual_step
    begin_item(worker)
    start, stop = share_span(worker, world.pair_count)
    for place in range(start, stop):
        pair = pair_at(world.pool, slots_of(world), place)
        travel = travel_of(pair, span)[0]
        reach = range_of(world, pair, span, travel) + blow_margin(world, pair) * world.lands_hard
        measure(worker, pair, span, travel, reach)


@routine
def measure_pairs(world: World) -> None:
    if share_out(world, world.routines.measure_slots, world.pair_count, GRAIN):
        go_to(world, PLAN_STEP)


@routine
def survey_section(worker: Worker) -> None:
    """Find the most blocks and entries that it needs, and when its points hit."""
    world, blocks, entries = worker.world, 0, 0
    section = world.sections[worker.hand.item]
    for index in section.members:
        island, at = world.islands[index], world.islands[index].first
        if island.is_lone or island.is_chain:
            for link in island.links:
                link.first, at = at, at + LINE
    for place in range(len(section.slots)):
        pair = pair_at(world.pool, section.slots, place)
        count = pair.count + (pair.count > 0 and has_twist(pair))
        blocks += count
        if not world.is_plain:
            entries += count * (island_of(world, pair.a).depth + island_of(world, pair.b).depth)
    if worker.hand.item == world.solver.slab_count and not world.is_plain:
        for index in members_of(world):
            island = world.islands[index]
            blocks, entries = (
                blocks + len(island.rows),
                entries + len(island.rows) * (6 * MOST_TERMS + 2 * island.depth),
            )
    section.blocks, section.entries = blocks, entries
    time_points(world, section)
    worker.hand.work += len(section.slots) // 2


@kernel
def has_room(world: World) -> bool:
    # A batch fills its empty lanes from a block that is never used.
    world.needed_blocks, world.needed_entries = 1, 0
    for section in sections_of(world):
        world.needed_blocks += section.blocks
        world.needed_entries += section.entries
    return (
        world.needed_blocks <= len(world.solver.blocks)
        and world.needed_entries <= len(world.solver.entries)
        and world.event_count + world.pair_count <= len(world.events)
        and world.finding_count + world.pair_count < len(world.findings)
    )


@kernel
def kick_then(world: World, step: Scalar, phase: int) -> None:
    world.step, world.planned_step, world.after_move, world.bends = step, real(step), phase, True
    go_to(world, BEGIN_KICK)


@routine
def plan_step(world: World) -> None:
    fastest = choose_usual_step(world)
    if world.usual_step < world.run.slowest_pace:
        world.status, world.culprit, fastest.smooth[0].status = STALLED, fastest.index, STALLED
        return
    on_slabs(world.solver, world.routines.survey_section)
    world.budget -= 1 + world.pair_count // 2
    if not has_room(world):
        world.status = NEEDS_ROOM
        return
    find_next_impact(world)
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
def move_island(world: World, island: ContactIsland) -> None:
    stepper, nv, step = island.stepper, len(island.change), world.step
    for place in range(nv):
        stepper.y0[nv + place] += island.change[place]
    if world.depenetrates:
        shift(world, island)
    if step > 0:
        for place in range(2 * nv, len(stepper.y0) - 1):
            stepper.y0[place] += stepper.slopes[place] * step
        island.duration = step
        call(world.routines.coast, island)
    island.pending_kick = 0.5 * step


@routine
def move_members(worker: Worker) -> None:
    world = worker.world
    members = share_of(worker, members_of(world), member_grain(world))
    for place in range(len(members)):
        island = member_at(world, members, place)
        move_island(world, island)
        worker.hand.work += (2 if island.is_lone else 10 * island.pieces) * len(island.links)


@kernel
def are_lone(world: World) -> bool:
    found = True
    for index in members_of(world):
        found &= world.islands[index].is_lone
    return found


@routine
def move(world: World) -> None:
    """Apply the kick that has been solved, and coast."""
    step = world.step
    if not world.cursor and world.depenetrates:
        on_slabs(world.solver, world.routines.read_shifts)
        trust_shifts(world)
    cluster_leader(world).easing_sweeps = world.solver.sweeps * world.depenetrates
    world.cursor = 1
    if not (
        record_until(world, world.now + 0.5 * real(step))
        and share_out(world, world.routines.move_members, world.member_count, member_grain(world))
    ):
        return
    if step > 0:
        if world.floats and (world.depenetrates or not are_lone(world)):
            world.since = step
            call(world.routines.restore_momentum, world)
        is_last = step >= world.end - world.now - world.lateness
        world.now = world.end if is_last else min(world.now + real(step), world.end)
        world.lateness += step - real(step)
        world.impacts = 0
    go_to(world, world.after_move)
