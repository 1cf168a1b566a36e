"""The phase in which a cluster's blocks are solved, and the tolerances that it is started with."""

from __future__ import annotations

import math

from ..algebra.spatial import Motion
from ..algebra.vectors import ZERO, Vec3, dot, norm
from ..constraints.ordering import add_links, clear_nodes, connect
from ..constraints.terms import add_term
from ..dynamics.system import Link
from ..language import call, kernel, part, real, routine
from ..stepping.advance import NEEDS_ROOM
from .blocks import loads_on
from .sleep import still_speed
from .solver import CONNECT, NEEDS_TABLES, ORDER, ROW, SOLVED, UNUSED, WARM_UP, Block, blocks_of
from .tolerances import (
    COARSE_AIM,
    COARSE_ERROR,
    FINE_ERROR,
    NOISY_SPEED,
    POLISHED_ERROR,
    RELATIVE_AIM,
    RELATIVE_ERROR,
    ROUND_OFF_ERROR,
    SETTLED_ERROR,
    STEPS_PER_FALL,
)
from .world import SOLVE, WORK_IN_BUDGET, World, go_to, members_of

# What solves may spend on digits beyond their tolerance in a longest step, and what one may that is differentiated.
SPARE_WORK, AMPLE_WORK = 10_000, 200_000
# More islands than this, in motion, are not worth that.
FEW = 3
LEAST_SWEEPS = 8


@kernel
def solve_then(world: World, phase: int) -> None:
    world.solver.phase, world.after_solve = WARM_UP, phase
    go_to(world, SOLVE)


@kernel
def layers_at_rest(world: World) -> float:
    """How many bodies high those of its members lie that hardly move."""
    down = world.islands[world.members[0]].stepper.system.gravity
    top, bottom, thickness, count = -math.inf, math.inf, 0.0, 0
    for index in members_of(world):
        island = world.islands[index]
        if island.speed < world.quality.heap_cap:
            height = -real(dot(island.place, down))
            top, bottom, thickness, count = (
                max(top, height),
                min(bottom, height),
                thickness + island.thickness,
                count + 1,
            )
    return min((top - bottom) * count / (thickness * real(norm(down))), count) if top > bottom else 0.0


@kernel
def choose_tolerances(world: World, square: float) -> None:
    """For a solve that changes speeds. They are finest where all is nearly at rest. `square` is its `fastest_rate`."""
    solver, step, speed, quality = world.solver, world.longest_step, 0.0, world.quality
    last_speed, looseness = math.inf if world.solves_fully else 0.0, quality.looseness
    for index in members_of(world):
        island = world.islands[index]
        last_speed, island.speed = max(last_speed, island.speed), island.pace
        speed = max(speed, island.speed)
    # In sizes a step. What gravity alone would do in one is no motion.
    rate = math.sqrt(square) * step
    motion = min(rate, speed / STEPS_PER_FALL) * (not world.solves_fully)
    # Forces that have kept it still need not be found again. Those that have just stopped it do.
    is_settled = max(speed, last_speed) < 0.5 * still_speed(world)
    solver.is_thorough = speed < NOISY_SPEED and not world.impacts
    solver.goal = (ROUND_OFF_ERROR if world.solves_fully else POLISHED_ERROR) / step
    polishes = solver.is_thorough or world.member_count <= FEW
    solver.spare_work = (
        AMPLE_WORK if world.solves_fully else int(SPARE_WORK * world.turning_step / step) * polishes
    )
    solver.least_sweeps, solver.cheap_sweeps, solver.good_enough = 0, 0.0, 0.0
    if world.is_heap and not world.bounces:
        # Errors add up through a stack, and a tall one buckles under them.
        tallness = max(layers_at_rest(world) / quality.heap_layers, 1.0)
        error = (
            min(max(quality.heap_relative * motion, quality.heap_error), quality.heap_coarse) / tallness**2
        )
        solver.is_thorough &= not is_settled and tallness > 1
        solver.aim, solver.good_enough = error / step, error * tallness**2 / step
        solver.loosest, solver.cheap_sweeps = solver.good_enough, quality.heap_tall * tallness**2
        if solver.is_thorough:
            solver.aim = solver.loosest = solver.goal = quality.heap_settled / step
        solver.least_sweeps = (
            0
            if is_settled
            else max(
                quality.heap_least,
                int(quality.heap_balance * world.islands[world.awake[world.leader]].easing_sweeps),
            )
        )
        return
    if solver.is_thorough:
        solver.aim, solver.loosest = (
            SETTLED_ERROR / step,
            (FINE_ERROR if is_settled else SETTLED_ERROR) / step,
        )
    else:
        solver.aim = min(max(RELATIVE_AIM * rate, FINE_ERROR), COARSE_AIM) * looseness / step
        solver.loosest = max(min(RELATIVE_ERROR * motion, COARSE_ERROR) * looseness / step, solver.aim)


@kernel
def add_terms(world: World, block: Block) -> None:
    """Give a pair's block the terms that only Newton's method needs."""
    solver, count = world.solver, 0
    room = part(solver.terms, solver.term_count, 2)
    if block.kind != UNUSED:
        a, b = block.pair.a, block.pair.b
        count = add_term(
            room, add_term(room, 0, a.link, loads_on(block, a, 1.0)), b.link, loads_on(block, b, -1.0)
        )
    block.terms, solver.term_count = part(room, 0, count), solver.term_count + count


@kernel
def square_axes(link: Link) -> None:
    """Any axes will do for a plain body, whose own are kept up to date only for its samples."""
    at = 0
    for axis in Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0):
        link.dofs[at].axis, link.dofs[at + 3].axis, at = Motion(ZERO, axis), Motion(axis, ZERO), at + 1


@routine
def connect_links(world: World) -> None:
    """Give the elimination the cluster's links, and tie those of each block together."""
    solver, elimination = world.solver, world.solver.elimination
    clear_nodes(elimination)
    solver.mass = 0.0
    for index in members_of(world):
        solver.mass += world.islands[index].mass
        if world.islands[index].is_plain:
            square_axes(world.islands[index].links[0])
        add_links(elimination, world.islands[index].stepper.system)
    for block in blocks_of(solver):
        if block.kind != ROW and not solver.is_connected:
            add_terms(world, block)
        for place in range(1, len(block.terms)):
            for earlier in range(place):
                connect(elimination, block.terms[place].link, block.terms[earlier].link)
    solver.is_connected, solver.is_ordered, solver.phase = True, False, ORDER
    solver.budget -= 2 * solver.count


@routine
def solve(world: World) -> None:
    solver = world.solver
    if solver.phase == NEEDS_TABLES:
        solver.phase = CONNECT
    solver.budget = WORK_IN_BUDGET * min(world.budget, 1 << 50)
    given = solver.budget
    while solver.phase < SOLVED and solver.budget > 0:
        call(solver.phases[solver.phase].routine, solver.phases[solver.phase].record)
    world.budget -= (given - solver.budget + WORK_IN_BUDGET - 1) // WORK_IN_BUDGET
    if solver.phase == NEEDS_TABLES:
        world.status = NEEDS_ROOM
    elif solver.phase >= SOLVED:
        go_to(world, world.after_solve)
