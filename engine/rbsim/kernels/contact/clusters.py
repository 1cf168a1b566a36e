"""Clusters: forming them from the pairs that may touch, and what becomes of their islands before and after a tick."""

from __future__ import annotations

import math

from ..algebra.spatial import STILL
from ..algebra.vectors import dot
from ..collision.pairs import Pair
from ..integrators.stepper import copy, displace
from ..integrators.steps import TIME_FUZZ
from ..language import call, kernel, part, routine
from ..stepping.ledger import mechanical_energy
from .islands import ASLEEP, ENGAGED, SMOOTH, ContactIsland, speed_of
from .retries import MOST_RETRIES, remember_island, remember_tick
from .tolerances import STILL_FALLS, STILL_SPEED
from .world import (
    BEGIN_STEP,
    END_TICK,
    NEXT_CLUSTER,
    PLAN_STEP,
    RETRY_TICK,
    World,
    go_to,
    island_of,
    members_of,
    slots_of,
)


@kernel
def leader_of(world: World, island: ContactIsland) -> ContactIsland:
    while island.leader != island.index:
        island.leader = world.islands[island.leader].leader
        island = world.islands[island.leader]
    return island


@kernel
def comes_after(pair: Pair, other: Pair) -> bool:
    mine, theirs = pair.a.index + pair.b.index, other.a.index + other.b.index
    return mine > theirs or (mine == theirs and pair.triangle > other.triangle)


@kernel
def file_pair(world: World, pair: Pair) -> None:
    """Chain a pair to its first collider, the last first. So no order depends on how the pairs were found."""
    owner, pairs = min(pair.a.index, pair.b.index), world.pool.pairs
    before, slot = 0, world.first_pairs[owner]
    while slot and comes_after(pairs[slot], pair):
        before, slot = slot, pairs[slot].next_in_cluster
    pair.next_in_cluster = slot
    if before:
        pairs[before].next_in_cluster = pair.slot
    else:
        world.first_pairs[owner] = pair.slot


@routine
def form_clusters(world: World) -> None:
    """Chain each cluster's islands and pairs to its leader."""
    pool = world.pool
    for island in world.islands:
        island.leader, island.next_in_cluster, island.first_pair = island.index, -1, 0
    for slot in part(pool.listed, 0, pool.count):
        pair = pool.pairs[slot]
        if pair.may_touch:
            file_pair(world, pair)
            mine, theirs = island_of(world, pair.a), island_of(world, pair.b)
            if mine is not world.ground and theirs is not world.ground:
                mine, theirs = leader_of(world, mine), leader_of(world, theirs)
                mine.leader = theirs.leader = min(mine.index, theirs.index)
    for island in reversed(world.islands):
        leader = leader_of(world, island)
        if leader is not island:
            island.next_in_cluster, leader.next_in_cluster = leader.next_in_cluster, island.index
    for collider in reversed(world.colliders):
        slot, world.first_pairs[collider.index] = world.first_pairs[collider.index], 0
        while slot:
            pair, leader = pool.pairs[slot], leader_of(world, world.islands[collider.island])
            slot, pair.next_in_cluster, leader.first_pair = pair.next_in_cluster, leader.first_pair, slot
    remember_tick(world)
    world.leader, world.budget = 0, world.budget - pool.count // 2
    go_to(world, NEXT_CLUSTER)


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
def is_grounded(world: World) -> bool:
    found = False
    for slot in slots_of(world):
        pair = world.pool.pairs[slot]
        found |= max(pair.a.island, pair.b.island) == len(world.islands)
    return found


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
    island.step_limit, island.speed, island.has_failed, island.least_margin = math.inf, math.inf, False, 0.0
    call(world.routines.evaluate_forces, island)


@kernel
def leave_contact(world: World, island: ContactIsland) -> None:
    """Hand an island that touches nothing back to its own integrator."""
    stepper, smooth = island.stepper, island.smooth[0]
    call(world.routines.evaluate_forces, island)
    stepper.y0[len(stepper.y0) - 1] = mechanical_energy(stepper.system) - island.balance
    island.state, island.still_time = SMOOTH, 0.0
    stepper.system.is_engaged = smooth.slope_known = False
    stepper.system.is_supported, stepper.proposal = False, min(stepper.proposal, world.tick)


@kernel
def begin_cluster(world: World) -> None:
    is_measured, falling = world.pair_count > 0, world.islands[world.leader].stepper.system.free_fall
    world.longest_step, world.unit_speed, world.floats = world.tick, math.inf, not is_grounded(world)
    world.lands_hard, world.moved_for = False, 0.0
    for index in members_of(world):
        island = world.islands[index]
        if island.state == SMOOTH:
            enter_contact(world, island)
        elif island.state == ASLEEP:
            is_measured, island.stepper.system.epoch = False, world.time * (1 + TIME_FUZZ)
        island.state, apart = ENGAGED, island.stepper.system.free_fall - falling
        world.longest_step = min(world.longest_step, island.longest_step)
        world.unit_speed = min(world.unit_speed, island.size / island.fall_time)
        remember_island(world, island)
        world.lands_hard |= island.lands_hard
        world.floats &= island.floats and not dot(apart, apart) > 0
    world.now, world.lateness, world.usual_step = world.time, 0.0, world.longest_step
    world.cuts, world.impacts, world.is_closing = 0, 0, False
    go_to(world, PLAN_STEP if is_measured else BEGIN_STEP)


@routine
def next_cluster(world: World) -> None:
    while world.leader < len(world.islands):
        leader = world.islands[world.leader]
        if leader.leader == leader.index and load_cluster(world, leader):
            begin_cluster(world)
            return
        world.leader += 1
    go_to(world, RETRY_TICK if world.has_strayed and world.retries < MOST_RETRIES else END_TICK)


@kernel
def try_sleep(world: World) -> None:
    """Put the cluster to sleep once all of it has long been still on something fixed."""
    is_ready = is_grounded(world)
    for index in members_of(world):
        island = world.islands[index]
        smooth = island.smooth[0]
        is_steady = island.may_sleep and smooth.breaks[smooth.next_break] == math.inf
        is_still = is_steady and speed_of(island) < STILL_SPEED
        island.still_time = island.still_time + world.end - world.time if is_still else 0.0
        is_ready &= island.still_time > STILL_FALLS * island.fall_time
    if not is_ready:
        return
    for index in members_of(world):
        island = world.islands[index]
        for place in range(len(island.change)):
            island.stepper.y0[len(island.change) + place] = 0.0
        for link in island.stepper.system.links:
            link.velocity = STILL
        island.state, island.pending_kick = ASLEEP, 0.0


@routine
def end_cluster(world: World) -> None:
    if world.pair_count:
        try_sleep(world)
    else:
        leave_contact(world, world.islands[world.leader])
    world.leader += 1
    go_to(world, NEXT_CLUSTER)
