"""Taking one cluster across a tick."""

from __future__ import annotations

import math

from ..algebra.spatial import STILL
from ..algebra.vectors import norm
from ..collision.colliders import velocity_at
from ..integrators.stepper import displace
from ..integrators.steps import LARGEST_STATE, TIME_FUZZ
from ..language import Scalar, call, kernel, part, real, routine, slope_size, smaller
from ..stepping.advance import DIVERGED, PAUSED, STALLED, TORN
from ..stepping.ledger import mechanical_energy
from .approach import find_points, range_of
from .impacts import next_impact
from .islands import ASLEEP, SMOOTH, ContactIsland
from .samples import record_until
from .world import FEW, TICKS_PER_FALL, World, members_of, slots_of

# In radians: the largest turn in one step, in a small cluster and in a large one.
FINE_TURN, COARSE_TURN = 0.25, 1.0
# In ticks: the grace of an impact in a small scene, in a small cluster, and in a large one or after many cuts.
FINE_GRACE, MIDDLE_GRACE, COARSE_GRACE, MOST_CUTS = 1e-4, 0.02, 0.25, 100
# In unit speeds: what counts as still, when the solver finishes and when it runs out of sweeps.
STILL_SPEED, NOISY_SPEED = 1e-4, 3e-3
# A loop that is open by this share of its unit has been pulled apart.
OPEN = 1e-2


@kernel
def place_colliders(island: ContactIsland) -> None:
    for collider in island.colliders:
        collider.pose = collider.link.pose * collider.mount


@kernel
def evaluate_cluster(world: World) -> None:
    for index in members_of(world):
        island = world.islands[index]
        island.stepper.start = world.now
        call(world.routines.evaluate_forces, island)
        place_colliders(island)


@kernel
def measure_cluster(world: World) -> None:
    evaluate_cluster(world)
    for slot in slots_of(world):
        pair = world.pool.pairs[slot]
        find_points(world, pair, world.usual_step, range_of(world, pair, world.usual_step))


@kernel
def fail(world: World, island: ContactIsland, status: int) -> None:
    world.status, world.culprit, island.smooth[0].status = status, island.index, status


@kernel
def longest_step(world: World) -> float:
    longest, turn = world.tick, FINE_TURN if world.member_count <= FEW else COARSE_TURN
    for index in members_of(world):
        island = world.islands[index]
        longest = min(longest, island.longest_step)
        for link in island.stepper.system.links:
            spin = real(norm(link.velocity.angular))
            if spin * longest > turn:
                longest = turn / spin
        if longest < world.run.slowest_pace and world.status == PAUSED:
            fail(world, island, STALLED)
    return longest


@kernel
def check(world: World, island: ContactIsland) -> None:
    stepper, constraints = island.stepper, island.constraints
    for index in range(len(stepper.y0) - 1):
        if not abs(real(stepper.y0[index])) < LARGEST_STATE:
            stepper.worst = index
            fail(world, island, DIVERGED)
    for index in range(len(constraints.equalities)):
        row = constraints.equalities[index]
        if abs(real(row.error)) > OPEN * row.unit:
            constraints.worst = index
            fail(world, island, TORN)


@kernel
def take_step(world: World, step: Scalar) -> None:
    """Kick and coast. A step of zero only applies the pending kick."""
    world.step = step
    call(world.routines.kick, world)
    for index in members_of(world):
        island = world.islands[index]
        stepper, nv = island.stepper, len(island.change)
        check(world, island)
        record_until(world, island, world.now + 0.5 * real(step))
        for place in range(nv):
            stepper.y0[nv + place] += island.change[place]
        if world.depenetrates:
            displace(stepper.system, stepper.q0, island.shift, stepper.q0)
        if step > 0:
            for place in range(2 * nv, len(stepper.y0) - 1):
                stepper.y0[place] += stepper.slopes[place] * step
            island.duration = step
            call(world.routines.coast, island)
        island.pending_kick = 0.5 * step
        world.budget -= 6 * len(stepper.system.links)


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


@kernel
def leave_contact(world: World, island: ContactIsland) -> None:
    """Hand an island that touches nothing back to its own integrator."""
    stepper, smooth = island.stepper, island.smooth[0]
    if island.pending_kick > 0:
        take_step(world, 0.0)
    call(world.routines.evaluate_forces, island)
    stepper.y0[len(stepper.y0) - 1] = mechanical_energy(stepper.system) - island.balance
    island.state, island.still_time = SMOOTH, 0.0
    stepper.system.is_engaged = smooth.slope_known = False
    stepper.system.is_supported, stepper.proposal = False, min(stepper.proposal, world.tick)


@kernel
def try_sleep(world: World) -> None:
    """Put the cluster to sleep once all of it has long been still on something fixed."""
    still = world.unit_speed * (
        STILL_SPEED if world.is_converged and world.member_count <= FEW else NOISY_SPEED
    )
    is_ready = False
    for slot in slots_of(world):
        pair = world.pool.pairs[slot]
        is_ready |= max(pair.a.island, pair.b.island) == len(world.islands)
    for index in members_of(world):
        island, speed = world.islands[index], 0.0
        for number in part(island.stepper.y0, len(island.change), len(island.change)):
            speed = max(speed, 1e6 * slope_size(number))
        for collider in island.colliders:
            speed = max(speed, real(norm(velocity_at(collider, collider.pose.position).linear)))
        for link in island.stepper.system.links:
            speed = max(speed, real(norm(link.velocity.linear) + norm(link.velocity.angular) * island.size))
        smooth = island.smooth[0]
        is_steady = island.may_sleep and smooth.breaks[smooth.next_break] == math.inf
        island.still_time = island.still_time + world.end - world.time if is_steady and speed < still else 0.0
        is_ready &= island.still_time > 2 * TICKS_PER_FALL * max(world.natural_tick, island.longest_step)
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
def step_cluster(world: World) -> None:
    world.now, world.lateness, world.usual_step, world.grace = world.time, 0.0, world.tick, 0.0
    if not world.pair_count:
        leave_contact(world, world.islands[world.members[0]])
        return
    cuts, had_impact, is_measured = 0, False, world.pairs_are_current
    while world.now < world.end and world.status == PAUSED:
        if not is_measured:
            measure_cluster(world)
        is_measured, left, world.usual_step = (
            False,
            world.end - world.now - world.lateness,
            longest_step(world),
        )
        world.is_exact = world.member_count <= FEW and cuts < MOST_CUTS
        fine = FINE_GRACE if len(world.islands) <= FEW else MIDDLE_GRACE
        world.grace = world.tick * (fine if world.is_exact else COARSE_GRACE)
        is_due, wait = next_impact(world, had_impact)
        if is_due:
            if has_pending_kick(world):
                take_step(world, 0.0)
                evaluate_cluster(world)
            call(world.routines.resolve_impacts, world)
            had_impact = True
        elif world.status == PAUSED:
            even = left / max(math.ceil(real(left) / world.usual_step - 1e-6), 1)
            step = smaller(even, wait)
            take_step(world, step)
            world.now = world.end if step >= left else min(world.now + real(step), world.end)
            world.lateness += step - real(step)
            cuts, had_impact = cuts + (wait < even), False
    if world.status == PAUSED and ends_at_break(world):
        measure_cluster(world)
        next_impact(world, False)
        take_step(world, 0.0)
    try_sleep(world)
