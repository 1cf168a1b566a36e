"""How long a cluster's steps may be. Its sizes and parts set the longest, and its spins, curves and loads shorten that.

A force f at an arm r resists a link's turning about e with the stiffness f . r - (f . e) (r . e). That is how a heavy
load makes the light links of a chain quiver, and a step that is too long for that would feed it.
"""

from __future__ import annotations

import math

from ..algebra.spatial import newton_euler, power
from ..algebra.vectors import ZERO, Sym3, Vec3, diagonal, dot, norm, outer, symmetric, trace
from ..constraints import rows
from ..dynamics.system import Link
from ..language import Scalar, Table, formula, kernel, larger, real, routine
from ..stepping.ledger import kinetic_energy
from .answers import read_answer
from .foresight import note_coming_motion
from .islands import ContactIsland, collider_at, collider_count
from .jobs import member_at, sections_of
from .row_blocks import stretch_of
from .solver import FAILED, POINT, Block, blocks_in, rate_of
from .tolerances import (
    BEND_WORK,
    LARGEST_PHASE,
    LOOP_ERROR,
    ROLLING_BEND_WORK,
    ROLLING_STEP,
    ROUGH_FALLS,
    ROUGH_SPEED,
    SHORTEST_STEP,
    SHORTEST_TURN,
)
from .world import Worker, World, kick_of, members_of

# By how much the limit on a step may grow from one to the next, and by how much a step may exceed it and be kept.
GROWTH, EXCESS = 1.2, 2.0


@kernel
def choose_usual_step(world: World) -> ContactIsland:
    """Set the step for a cluster's present motion. Returns the island that turns fastest."""
    turning, limit, fastest = world.longest_step, math.inf, world.islands[world.members[0]]
    is_squeezed = False
    for index in members_of(world):
        island = world.islands[index]
        limit = min(limit, island.step_limit)
        is_squeezed |= island.is_squeezed
        if island.spin * turning > world.quality.largest_turn:
            turning, fastest = world.quality.largest_turn / island.spin, island
    # What a turn puts into an overlap goes with its cube, and something thin can take little of that.
    if is_squeezed and turning < world.longest_step:
        limit = min(limit, 0.5 * turning)
    world.shortest_step = min(SHORTEST_STEP * world.longest_step, SHORTEST_TURN * turning)
    world.turning_step, world.wished_step = turning, min(turning, max(limit, world.shortest_step))
    world.usual_step = min(world.wished_step, world.present_tick)
    return fastest


@kernel
def has_slid(world: World, blocks: Table[Block]) -> bool:
    """Whether the last solve has let a point slide, or has stopped one."""
    for block in blocks:
        if block.kind == POINT and block.impulse.x > 0:
            speed = max(block.point.approach, real(norm(rate_of(block, world.solver.x))))
            if speed > ROUGH_SPEED * world.unit_speed:
                return True
    return False


@kernel
def note_roughness(world: World, island: ContactIsland) -> None:
    island.rough_until = world.now + ROUGH_FALLS * island.fall_time


@routine
def weigh_answer(worker: Worker) -> None:
    """Give each island its `change`, and find what the step that was just solved would do."""
    world = worker.world
    section, blocks = world.sections[worker.hand.item], blocks_in(world.solver.slabs[worker.hand.item])
    section.is_rough, section.only_rolls, section.kick = world.is_heap or has_slid(world, blocks), True, 0.0
    work = energy = spin = 0.0
    for block in blocks:
        work += real(dot(block.impulse, block.bend))
    members = section.members
    for place in range(len(members)):
        island = member_at(world, members, place)
        kick = kick_of(world, island)
        read_answer(world, island, island.change, kick)
        for link in island.links:
            spin = max(spin, real(norm((link.velocity + link.pull * kick + link.correction).angular)))
            link.leverage, link.borne = diagonal(0.0), ZERO
        for at in range(collider_count(island)):
            note_coming_motion(world, collider_at(island, at), kick)
        link = island.links[0]
        own = (
            0.5 * power(link.velocity, link.inertia * link.velocity)
            if island.is_lone
            else kinetic_energy(island.stepper.system)
        )
        energy += real(own) + island.mass * (0.1 * world.unit_speed) ** 2
        section.kick = larger(section.kick, kick)
        section.only_rolls &= island.is_lone and world.now >= island.rough_until
    section.bend_work, section.energy, section.spin = work, energy, spin
    worker.hand.work += len(section.members)


@kernel
def step_for_answer(world: World) -> float:
    """The step at which the last solve would do just the work allowed on curves, or give just the turn allowed."""
    work, energy, spin, only_rolls = 0.0, 0.0, 1e-300, not world.is_heap
    world.longest_kick, world.is_rough = 0.0, False
    for section in sections_of(world):
        work, energy, spin = work + section.bend_work, energy + section.energy, max(spin, section.spin)
        world.longest_kick = larger(world.longest_kick, section.kick)
        world.is_rough |= section.is_rough
        only_rolls &= section.only_rolls and not section.is_rough
    square = world.quality.looseness * energy * real(world.step * world.longest_kick) / max(abs(work), 1e-300)
    step = min(math.sqrt(BEND_WORK * square), world.quality.largest_turn / spin)
    if only_rolls:
        return min(step, max(math.sqrt(ROLLING_BEND_WORK * square), ROLLING_STEP * world.turning_step))
    return step


@kernel
def step_for_loops(world: World, island: ContactIsland) -> float:
    """The step after which its loops would be just as open as allowed, from how the last one left them."""
    error = 1e-300
    for row in island.constraints.equalities:
        error = max(error, abs(real(row.error - stretch_of(world, island, row))) / row.unit)
    return world.usual_step * (LOOP_ERROR / error) ** (1 / 3)


@kernel
def is_accepted(world: World, limit: float) -> bool:
    """Whether the step that was just solved may be taken. If not, it is made ready for another try."""
    step, shortest = real(world.step), world.shortest_step
    has_failed = world.solver.phase == FAILED and not world.has_failed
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
    if island.is_lone:
        leverage, axes = island.links[0].leverage, island.links[0].inverse_root
        return real(
            _stiffness(leverage, axes.x) + _stiffness(leverage, axes.y) + _stiffness(leverage, axes.z)
        )
    system = island.stepper.system
    for row in island.rows:
        if row.kind <= rows.ROPE and row.kind != rows.ANGLE:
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


@kernel
def limit_step(world: World, island: ContactIsland) -> None:
    """Set the limit on its next step, from the forces of this one. Follows `pull_on` for its contacts."""
    phase = world.quality.largest_phase if island.is_lone else LARGEST_PHASE
    limit = min(world.step_limit, phase / math.sqrt(max(quickest_swing(world, island), 1e-300)))
    if len(island.rows):
        limit = min(limit, step_for_loops(world, island))
    island.step_limit = max(limit, 0.25 * world.usual_step)
