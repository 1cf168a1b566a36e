"""The phase in which a cluster's blocks are solved, and the tolerances that it is started with."""

from __future__ import annotations

import math

from ..algebra.vectors import dot
from ..constraints.ordering import add_links, clear_nodes, connect
from ..language import call, kernel, real, routine
from ..stepping.advance import NEEDS_ROOM
from .islands import speed_of
from .solver import CONNECT, NEEDS_TABLES, ORDER, SOLVED, WARM_UP, blocks_of
from .tolerances import (
    COARSE_ERROR,
    FINE_ERROR,
    NOISY_SPEED,
    POLISHED_ERROR,
    RELATIVE_ERROR,
    ROUND_OFF_ERROR,
    SETTLED_ERROR,
)
from .world import SOLVE, WORK_IN_BUDGET, World, go_to, members_of

# What a solve may spend on digits beyond its tolerance, and what one may that is differentiated.
SPARE_WORK, AMPLE_WORK = 10_000, 200_000


@kernel
def solve_then(world: World, phase: int, tolerance: float, polishes: bool) -> None:
    solver = world.solver
    solver.tolerance, solver.spare_work = (
        tolerance,
        (AMPLE_WORK if world.solves_fully else SPARE_WORK) * polishes,
    )
    solver.goal = (ROUND_OFF_ERROR if world.solves_fully else POLISHED_ERROR) / world.longest_step
    solver.phase, world.after_solve = WARM_UP, phase
    solver.total_solves += 1
    go_to(world, SOLVE)


@kernel
def tolerance_of_rates(world: World) -> float:
    """The tolerance for a solve that changes speeds. It is finest where all is nearly at rest."""
    fastest, is_quiet = 0.0, not world.impacts
    for index in members_of(world):
        is_quiet = is_quiet and speed_of(world.islands[index]) < NOISY_SPEED
    if is_quiet:
        return SETTLED_ERROR / world.longest_step
    for block in blocks_of(world.solver):
        if block.enabled and (block.offset.x < 0 or block.impulse.x > 0):
            fastest = max(fastest, real(dot(block.offset, block.offset)) / (block.size * block.size))
    step = world.longest_step
    return min(max(RELATIVE_ERROR * math.sqrt(fastest), FINE_ERROR / step), COARSE_ERROR / step)


@routine
def connect_links(world: World) -> None:
    """Give the elimination the cluster's links, and tie those of each block together."""
    solver, elimination = world.solver, world.solver.elimination
    clear_nodes(elimination)
    solver.mass = 0.0
    for index in members_of(world):
        solver.mass += world.islands[index].mass
        add_links(elimination, world.islands[index].stepper.system)
    for block in blocks_of(solver):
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
