"""How long a cluster's steps may be. Its sizes and parts set the longest, and its spins, curves and loads shorten that.

A force f at an arm r resists a link's turning about e with the stiffness f . r - (f . e) (r . e). That is how a heavy
load makes the light links of a chain quiver, and a step that is too long for that would feed it.
"""

from __future__ import annotations

import math

from ..algebra.spatial import newton_euler
from ..algebra.vectors import Sym3, Vec3, diagonal, dot, norm, outer, symmetric, trace
from ..collision.pairs import points_in
from ..constraints import rows
from ..dynamics.system import Link
from ..language import Scalar, formula, kernel, part, real, routine
from ..stepping.ledger import kinetic_energy
from .blocks import kick_of, stretch_of
from .islands import ContactIsland
from .solver import FAILED, POINT, blocks_of, rate_of
from .tolerances import (
    BEND_WORK,
    LARGEST_PHASE,
    LARGEST_TURN,
    LOOP_ERROR,
    ROLLING_BEND_WORK,
    ROLLING_STEP,
    ROUGH_FALLS,
    ROUGH_SPEED,
    SHORTEST_STEP,
    SHORTEST_TURN,
    SQUEEZED,
    thickness_of,
)
from .world import World, members_of, slots_of

# By how much the limit on a step may grow from one to the next, and by how much a step may exceed it and be kept.
GROWTH, EXCESS = 1.2, 2.0


@kernel
def choose_usual_step(world: World) -> ContactIsland:
    """Set the step for a cluster's present motion. Returns the island that turns fastest."""
    turning, limit, fastest = world.longest_step, math.inf, world.islands[world.members[0]]
    for index in members_of(world):
        island = world.islands[index]
        limit = min(limit, island.step_limit)
        for link in island.stepper.system.links:
            spin = real(norm(link.velocity.angular))
            if spin * turning > LARGEST_TURN:
                turning, fastest = LARGEST_TURN / spin, island
    # What a turn puts into an overlap goes with its cube, and something thin can take little of that.
    for slot in part(slots_of(world), 0, world.pair_count * (turning < world.longest_step)):
        pair = world.pool.pairs[slot]
        if pair.count and pair.gap < -SQUEEZED * thickness_of(pair):
            limit = min(limit, 0.5 * turning)
    world.shortest_step = min(SHORTEST_STEP * world.longest_step, SHORTEST_TURN * turning)
    world.turning_step, world.usual_step = turning, min(turning, max(limit, world.shortest_step))
    return fastest


@kernel
def step_for_bends(world: World) -> float:
    """The step at which the last solve would have done just the work allowed on the curves of its constraints."""
    work = energy = kick = 0.0
    only_rolls = True
    for block in blocks_of(world.solver):
        work += real(dot(block.impulse, block.bend))
    for index in members_of(world):
        island = world.islands[index]
        kick = max(kick, real(kick_of(world, island)))
        energy += real(kinetic_energy(island.stepper.system)) + island.mass * (0.1 * world.unit_speed) ** 2
        only_rolls &= island.is_lone and world.now >= island.rough_until
    square = energy * real(world.step) * kick / max(abs(work), 1e-300)
    step = math.sqrt(BEND_WORK * square)
    if only_rolls:
        return min(step, max(math.sqrt(ROLLING_BEND_WORK * square), ROLLING_STEP * world.turning_step))
    return step


@kernel
def note_roughness(world: World) -> None:
    """Note whether the last solve has let a point slide, or has stopped one."""
    fastest = 0.0
    for block in blocks_of(world.solver):
        if block.kind == POINT and block.impulse.x > 0:
            fastest = max(fastest, block.point.approach, real(norm(rate_of(block, world.solver.x))))
            if fastest > ROUGH_SPEED * world.unit_speed:
                for index in members_of(world):
                    island = world.islands[index]
                    island.rough_until = world.now + ROUGH_FALLS * island.fall_time
                return


@kernel
def step_for_kicked_spins(world: World) -> float:
    """The step for the spins that the last solve would give. Follows `read_answer`."""
    fastest = 1e-300
    for index in members_of(world):
        island = world.islands[index]
        kick = kick_of(world, island)
        for link in island.stepper.system.links:
            fastest = max(fastest, real(norm((link.velocity + link.pull * kick + link.correction).angular)))
    return LARGEST_TURN / fastest


@kernel
def step_for_loops(world: World, island: ContactIsland) -> float:
    """The step after which its loops would be just as open as allowed, from how the last one left them."""
    error = 1e-300
    for row in island.constraints.equalities:
        error = max(error, abs(real(row.error - stretch_of(world, island, row))) / row.unit)
    return world.usual_step * (LOOP_ERROR / error) ** (1 / 3)


@kernel
def is_accepted(world: World) -> bool:
    """Whether the step that was just solved may be taken. If not, it is made ready for another try."""
    step, shortest = real(world.step), world.shortest_step
    limit, has_failed = min(step_for_bends(world), step_for_kicked_spins(world)), world.solver.phase == FAILED
    for index in members_of(world):
        has_failed &= not world.islands[index].has_failed
    world.step_limit = min(limit, GROWTH * world.usual_step)
    if step > 1.5 * shortest and (step > EXCESS * limit or (has_failed and step > 0.4 * world.planned_step)):
        world.step = world.usual_step = max(min(0.5 * step, max(limit, 0.1 * step)), shortest)
        return False
    if step > EXCESS * limit and world.bends:
        # A taut loop has no curve to follow. Along its tangents a step can only lose energy.
        world.bends = False
        return False
    return True


@kernel
def halve_steps(world: World) -> None:
    world.usual_step, world.would_sink = 0.5 * real(world.step), False
    for index in members_of(world):
        world.islands[index].step_limit = world.usual_step


@formula
def _leverage(force: Vec3, arm: Vec3) -> Sym3:
    return symmetric(outer(force * 0.5, arm) + outer(arm, force * 0.5))


@formula
def _stiffness(leverage: Sym3, axis: Vec3) -> Scalar:
    return trace(leverage) * dot(axis, axis) - dot(axis, leverage * axis)


@kernel
def pull_on(link: Link, force: Vec3, arm: Vec3) -> None:
    link.leverage += _leverage(force, arm)
    link.borne -= force


@kernel
def quickest_swing(world: World, island: ContactIsland) -> float:
    """The square of the highest rate at which the loads make one of its links swing."""
    system = island.stepper.system
    if island.is_lone:
        leverage, axes = system.links[0].leverage, island.inverse_inertia_root
        return real(
            _stiffness(leverage, axes.x) + _stiffness(leverage, axes.y) + _stiffness(leverage, axes.z)
        )
    for row in island.rows:
        if row.kind == rows.POINT or row.kind == rows.DISTANCE:
            here, there = row.body.link, row.other.link
            pull_on(here, row.wrench.force * row.last_force, here.pose.rotation * row.point)
            pull_on(there, row.other_wrench.force * row.last_force, there.pose.rotation * row.other_point)
    for body in system.bodies:
        body.link.borne -= body.applied.force
    quickest = 0.0
    for link in reversed(system.links):
        acceleration = link.drift + link.response + link.correction * (1 / kick_of(world, island))
        link.borne += newton_euler(link.inertia, link.velocity.angular, acceleration).force
        pull_on(link.parent, -link.borne, link.offset)
        square = 0.0
        for dof in link.dofs:
            square += real(_stiffness(link.leverage, dof.axis.angular) * dof.mobility)
        quickest = max(quickest, square)
    return quickest


@routine
def limit_steps(world: World) -> None:
    """Set the limit on the next step, from the forces of this one. Follows `read_answer`."""
    for index in members_of(world):
        for link in world.islands[index].stepper.system.links:
            link.leverage, link.borne = diagonal(0.0), Vec3(0.0, 0.0, 0.0)
    for slot in slots_of(world):
        pair = world.pool.pairs[slot]
        for point in points_in(world.pool, pair):
            if dot(point.force, point.normal) > 0:
                place = pair.a.pose.position + point.offset
                pull_on(pair.a.link, point.force, place - pair.a.link.pose.position)
                pull_on(pair.b.link, -point.force, place - pair.b.link.pose.position)
    for index in members_of(world):
        island = world.islands[index]
        swing = math.sqrt(max(quickest_swing(world, island), 1e-300))
        limit = min(world.step_limit, LARGEST_PHASE / swing, step_for_loops(world, island))
        island.step_limit = max(limit, 0.25 * world.usual_step)
