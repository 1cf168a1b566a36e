"""Clusters: forming them from the pairs that may touch, and what becomes of their islands before and after a tick."""

from __future__ import annotations

import math

from ..algebra.vectors import dot
from ..collision.pairs import retire
from ..integrators.stepper import copy, displace
from ..language import Table, call, kernel, part, routine
from ..stepping.ledger import mechanical_energy
from .crumbling import RUBBLE, RUBBLE_SWEEPS
from .islands import ASLEEP, ENGAGED, SMOOTH, ContactIsland, find_roots
from .retries import MOST_RETRIES, remember_island, remember_tick
from .sleep import try_sleep
from .step_control import choose_usual_step
from .tolerances import ELASTIC, HEAP, LONGEST_HOP
from .world import (
    BEGIN_STEP,
    MAY_TOUCH,
    NEXT_CLUSTER,
    PLAN_STEP,
    RETRY_TICK,
    REVIEW_TICK,
    STALE,
    World,
    awake_of,
    cluster_leader,
    go_to,
    island_at,
    leader_of,
    members_of,
    touching_of,
)


@kernel
def drop_pairs(world: World) -> None:
    """Take those off the list that are no longer near, or asleep. One that bears a load is kept for its waking."""
    pool, kept = world.pool, 0
    for place in range(pool.count):
        slot, nearby = pool.listed[place], world.nearby[pool.listed[place]]
        if nearby.standing <= MAY_TOUCH:
            pool.listed[kept], kept = slot, kept + 1
            continue
        pair = pool.pairs[slot]
        pair.is_listed = False
        if nearby.standing == STALE or not (pair.may_touch and dot(pair.load.force, pair.load.force) > 0):
            retire(pool, pair)
    pool.count = kept


@kernel
def unite(world: World, slots: Table[int]) -> None:
    """Give one leader to the islands that are awake on either side of these pairs."""
    for slot in slots:
        nearby = world.nearby[slot]
        if max(nearby.mine, nearby.theirs) < len(world.islands):
            mine, theirs = world.islands[nearby.mine], world.islands[nearby.theirs]
            if mine.leader != theirs.leader and max(mine.state, theirs.state) < ASLEEP:
                mine, theirs = leader_of(world, mine), leader_of(world, theirs)
                mine.leader = theirs.leader = min(mine.index, theirs.index)


@kernel
def find_heaps(world: World) -> None:
    """Where many islands that may touch something are near one another, give them one leader, and the rest none."""
    for slot in touching_of(world):
        nearby = world.nearby[slot]
        if nearby.restitution <= ELASTIC:
            island_at(world, nearby.mine).first_pair = island_at(world, nearby.theirs).first_pair = slot
    unite(world, part(world.pool.listed, 0, world.pool.count))
    links, firsts = world.members, world.spare_members
    for index in awake_of(world):
        island = world.islands[index]
        island.leader, links[index] = leader_of(world, island).index, 0
        if island.first_pair:
            firsts[island.leader] = firsts[island.leader] if links[island.leader] else index
            links[island.leader] += len(island.links)
    for index in awake_of(world):
        island = world.islands[index]
        is_heaped = island.first_pair > 0 and links[island.leader] >= HEAP
        island.leader, island.first_pair = firsts[island.leader] if is_heaped else index, 0


@routine
def form_clusters(world: World) -> None:
    """Chain each cluster's islands and pairs to its leader."""
    links, world.searches = 0, 0
    drop_pairs(world)
    for index in awake_of(world):
        island = world.islands[index]
        island.leader, island.next_in_cluster, island.first_pair = index, -1, 0
        links += len(island.links)
    if links >= HEAP and not world.solves_fully:
        find_heaps(world)
    unite(world, touching_of(world))
    for index in reversed(awake_of(world)):
        island = world.islands[index]
        leader = leader_of(world, island)
        if leader is not island:
            island.next_in_cluster, leader.next_in_cluster = leader.next_in_cluster, index
            island.leader = leader.index
    for slot in reversed(touching_of(world)):
        nearby = world.nearby[slot]
        leader = world.islands[world.islands[min(nearby.mine, nearby.theirs)].leader]
        nearby.next, leader.first_pair = leader.first_pair, slot
    remember_tick(world)
    world.heaped, world.heap_step = 0, math.inf
    world.leader, world.budget = 0, world.budget - world.pool.count // 4
    go_to(world, NEXT_CLUSTER)


@kernel
def load_cluster(world: World, leader: ContactIsland) -> None:
    """Make a cluster the one at work."""
    index, slot = leader.index, leader.first_pair
    world.member_count = world.pair_count = world.link_count = 0
    while index >= 0:
        world.spare_members[world.member_count], world.member_count = index, world.member_count + 1
        world.link_count += len(world.islands[index].links)
        index = world.islands[index].next_in_cluster
    world.is_grounded, elastic, crumbling = False, 0, 0
    while slot:
        nearby = world.nearby[slot]
        world.spare_slots[world.pair_count], world.pair_count = slot, world.pair_count + 1
        world.is_grounded |= max(nearby.mine, nearby.theirs) == len(world.islands)
        slot, elastic = nearby.next, elastic + (nearby.restitution > ELASTIC)
        crumbling += nearby.is_crumbling
    is_rubble = crumbling >= RUBBLE and not world.solves_fully
    world.is_heap = is_rubble or (
        world.link_count >= HEAP and 2 * elastic < world.pair_count and not world.solves_fully
    )
    world.solver.most_sweeps = RUBBLE_SWEEPS * is_rubble
    world.quality = world.for_heaps if world.is_heap else world.for_few
    call(world.routines.divide_cluster, world)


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
    stepper.start, smooth = world.time, island.smooth[0]
    smooth.in_step = smooth.is_clear = smooth.stands_at_start = False
    system.is_engaged, system.engagements = True, system.engagements + 1
    island.step_limit, island.speed, island.has_failed, island.least_margin = math.inf, math.inf, False, 0.0
    if island.is_lone or island.is_chain:
        find_roots(island)
    call(world.routines.evaluate_forces, island)
    island.state = ENGAGED
    remember_island(world, island)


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
    falling = world.islands[world.members[0]].stepper.system.free_fall
    world.longest_step = world.longest_tick if world.is_heap else world.tick
    world.unit_speed, world.next_jump, world.next_sample = math.inf, math.inf, len(world.run.times)
    world.floats, world.is_plain, world.lands_hard, world.has_failed = (
        not world.is_grounded,
        True,
        False,
        False,
    )
    world.is_steered = False
    for index in members_of(world):
        island = world.islands[index]
        if island.is_steered:
            world.is_steered = True
            if world.pair_count and not island.is_lone:
                island.engaged_until = world.time + LONGEST_HOP
        if island.state == SMOOTH:
            enter_contact(world, island)
        stride = world.quality.stride / world.for_few.stride if island.is_passive else 1.0
        world.longest_step = min(world.longest_step, stride * island.longest_step)
        world.unit_speed = min(world.unit_speed, island.size / island.fall_time)
        world.next_jump = min(world.next_jump, island.next_break)
        world.next_sample = min(world.next_sample, island.first_sample)
        if not island.is_plain:
            world.is_plain = False
            island.coasting_error = world.quality.coasting_error
        island.was_heaped = world.is_heap
        world.lands_hard |= island.lands_hard
        world.has_failed |= island.has_failed
        if world.floats:
            apart = island.stepper.system.free_fall - falling
            world.floats = island.floats and not dot(apart, apart) > 0
    world.heaped += world.link_count if world.is_heap else -world.link_count
    world.now, world.lateness, world.usual_step = world.time, 0.0, min(world.longest_step, world.present_tick)
    world.cuts, world.impacts, world.is_closing = 0, 0, False
    world.budget -= 1 + (world.member_count + world.pair_count) // 4
    world.is_engaged = world.pair_count > 0 or world.time < world.islands[world.members[0]].engaged_until
    go_to(world, PLAN_STEP if world.is_engaged else BEGIN_STEP)


@routine
def next_cluster(world: World) -> None:
    while world.leader < world.awake_count:
        leader = cluster_leader(world)
        is_near = leader.first_pair > 0 or world.time < leader.engaged_until
        if leader.leader == leader.index and (is_near or leader.state == ENGAGED):
            load_cluster(world, leader)
            begin_cluster(world)
            return
        world.leader += 1
    go_to(world, RETRY_TICK if world.has_strayed and world.retries < MOST_RETRIES else REVIEW_TICK)


@routine
def end_cluster(world: World) -> None:
    if world.is_heap:
        choose_usual_step(world)
        world.heap_step = min(world.heap_step, world.wished_step)
    if world.pair_count:
        try_sleep(world)
    elif not world.is_engaged:
        leave_contact(world, world.islands[world.members[0]])
    world.leader += 1
    go_to(world, NEXT_CLUSTER)
