"""Advancing all the islands, tick by tick. Like `advance`, it pauses and resumes without changing a bit."""

from __future__ import annotations

import math

from ..collision.manifold import MOST_POINTS
from ..integrators.stepper import copy, displace, revisit
from ..integrators.steps import TIME_FUZZ
from ..language import call, kernel, part, routine, run_all
from ..stepping.advance import ARRIVED, NEEDS_ROOM, PAUSED
from ..stepping.ledger import mechanical_energy
from .islands import ASLEEP, ENGAGED, SMOOTH, ContactIsland
from .pair_updates import run_smooth
from .samples import record_forces, record_until
from .world import World, island_of, members_of


@kernel
def end_of_tick(world: World) -> float:
    """The time at which this tick ends. No tick straddles a break, and none is left a sliver."""
    while world.breaks[world.next_break] <= world.time * (1 + TIME_FUZZ):
        world.next_break += 1
    limit = min(world.run.horizon, world.breaks[world.next_break])
    left = limit - world.time
    if left <= world.tick * (1 + 1e-6):
        return limit
    return world.time + (0.5 * left if left < 1.5 * world.tick else world.tick)


@kernel
def leader_of(world: World, island: ContactIsland) -> ContactIsland:
    while island.leader != island.index:
        island.leader = world.islands[island.leader].leader
        island = world.islands[island.leader]
    return island


@kernel
def form_clusters(world: World) -> bool:
    """Chain each cluster's islands and pairs to its leader. False if there is no room to step them."""
    pool, solver, pairs = world.pool, world.solver, 0
    world.needed_blocks = world.needed_entries = world.awake_pairs = 0
    for island in world.islands:
        island.leader, island.next_in_cluster, island.first_pair = island.index, -1, 0
        world.needed_blocks += len(island.rows)
        world.needed_entries += len(island.rows) * 2 * island.depth
    listed = part(pool.listed, 0, pool.count)
    for slot in listed:
        pair = pool.pairs[slot]
        if pair.may_touch:
            mine, theirs = island_of(world, pair.a), island_of(world, pair.b)
            pairs, world.awake_pairs = pairs + 1, world.awake_pairs + (min(mine.state, theirs.state) < ASLEEP)
            world.needed_blocks += MOST_POINTS + 1
            world.needed_entries += (MOST_POINTS + 1) * (mine.depth + theirs.depth)
            if mine is not world.ground and theirs is not world.ground:
                mine, theirs = leader_of(world, mine), leader_of(world, theirs)
                mine.leader = theirs.leader = min(mine.index, theirs.index)
    for island in reversed(world.islands):
        leader = leader_of(world, island)
        if leader is not island:
            island.next_in_cluster, leader.next_in_cluster = leader.next_in_cluster, island.index
    for slot in reversed(listed):
        pair = pool.pairs[slot]
        if pair.may_touch:
            leader = leader_of(world, world.islands[min(pair.a.island, pair.b.island)])
            pair.next_in_cluster, leader.first_pair = leader.first_pair, slot
    return (
        world.needed_blocks <= len(solver.blocks)
        and world.needed_entries <= len(solver.entries)
        and world.event_count + pairs <= len(world.events)
    )


@kernel
def load_cluster(world: World, leader: ContactIsland) -> bool:
    """Make a cluster the one at work. False if it has nothing to do."""
    index, slot, any_engaged, any_smooth = leader.index, leader.first_pair, False, False
    world.member_count = world.pair_count = 0
    while index >= 0:
        world.members[world.member_count], world.member_count = index, world.member_count + 1
        any_engaged |= world.islands[index].state == ENGAGED
        any_smooth |= world.islands[index].state == SMOOTH
        index = world.islands[index].next_in_cluster
    if not (any_engaged or (any_smooth and slot)):
        return False
    while slot:
        world.pair_slots[world.pair_count], world.pair_count = slot, world.pair_count + 1
        slot = world.pool.pairs[slot].next_in_cluster
    return True


@kernel
def enter_contact(world: World, island: ContactIsland) -> None:
    """Cut its smooth step short at the state in which its system stands."""
    stepper, system = island.stepper, island.stepper.system
    island.balance = mechanical_energy(system) - stepper.y[len(stepper.y) - 1]
    displace(system, stepper.q0, stepper.y, stepper.q0)
    copy(stepper.y, stepper.y0)
    for dof in system.dofs:
        stepper.y0[dof.index] = 0.0
    for row in island.rows:
        row.active, row.sliding = False, 0.0
    stepper.start, island.smooth[0].in_step = world.time, False
    system.is_engaged, system.engagements = True, system.engagements + 1
    call(world.routines.evaluate_forces, island)


@kernel
def cross_tick(world: World) -> None:
    for leader in world.islands:
        if leader.leader == leader.index and world.status == PAUSED and load_cluster(world, leader):
            world.pairs_are_current = True
            for index in members_of(world):
                island = world.islands[index]
                if island.state == SMOOTH:
                    enter_contact(world, island)
                elif island.state == ASLEEP:
                    world.pairs_are_current, island.stepper.system.epoch = False, world.time * (1 + TIME_FUZZ)
                island.state = ENGAGED
            call(world.routines.step_cluster, world)


@kernel
def arrive(world: World) -> None:
    """Show the state to a controller, or record the last sample. Runs at the horizon, where no kick is pending."""
    world.step = 0.0
    for island in world.islands:
        if island.state == SMOOTH:
            run_smooth(world, island, math.inf)
        elif world.run.waits:
            island.stepper.start = world.time
            revisit(island.stepper)
            run_all(island.smooth[0].probes)
        else:
            record_until(world, island, math.inf)
    if not world.run.waits:
        record_forces(world, math.inf)


@kernel
def count_recorded(world: World) -> None:
    world.recorded = world.sample
    for island in world.islands:
        world.recorded = min(world.recorded, island.smooth[0].sample)


@routine
def advance_world(world: World) -> None:
    world.status = PAUSED
    while world.status == PAUSED and world.budget > 0 and world.recorded < world.stop_sample:
        if world.time * (1 + TIME_FUZZ) >= world.run.horizon:
            arrive(world)
            count_recorded(world)
            world.status = ARRIVED if world.status == PAUSED else world.status
            return
        world.end, is_awake = end_of_tick(world), False
        for island in world.islands:
            is_awake |= island.state != ASLEEP
        if is_awake:
            call(world.routines.update_pairs, world)
            if world.status == PAUSED and (world.pool.is_full or not form_clusters(world)):
                world.status = NEEDS_ROOM
            cross_tick(world)
        if world.status != PAUSED:
            return
        for island in world.islands:
            if island.state == ASLEEP:
                record_until(world, island, world.end)
        record_forces(world, world.end)
        world.time, world.ticks, world.budget = world.end, world.ticks + 1, world.budget - len(world.islands)
        count_recorded(world)
    if world.recorded >= world.stop_sample:
        world.status = ARRIVED
