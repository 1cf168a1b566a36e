"""The phase in which a cluster's blocks are solved, and the tolerances that it is started with."""

from __future__ import annotations

import math

from ..constraints.ordering import add_links, clear_nodes, connect
from ..constraints.terms import add_term
from ..language import call, kernel, part, routine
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


@kernel
def solve_then(world: World, phase: int, polishes: bool) -> None:
    solver = world.solver
    spare_work = (
        AMPLE_WORK if world.solves_fully else int(SPARE_WORK * world.turning_step / world.longest_step)
    )
    is_rough = world.member_count > FEW and not solver.is_thorough and not world.solves_fully
    solver.spare_work = spare_work * (polishes and not is_rough)
    solver.goal = (ROUND_OFF_ERROR if world.solves_fully else POLISHED_ERROR) / world.longest_step
    solver.phase, world.after_solve = WARM_UP, phase
    go_to(world, SOLVE)


@kernel
def choose_tolerances(world: World, square: float) -> None:
    """For a solve that changes speeds. They are finest where all is nearly at rest. `square` is its `fastest_rate`."""
    solver, step, speed, looseness = world.solver, world.longest_step, 0.0, world.quality.looseness
    last_speed = math.inf if world.solves_fully else 0.0
    for index in members_of(world):
        island = world.islands[index]
        last_speed, island.speed = max(last_speed, island.speed), island.pace
        speed = max(speed, island.speed)
    still = still_speed(world)
    is_quiet = speed < (still if world.is_heap else NOISY_SPEED) and not world.impacts
    solver.is_thorough = is_quiet
    fine = world.quality.heap_error if world.is_heap else FINE_ERROR * looseness
    if is_quiet:
        # Forces that have kept it still need not be found again. Those that have just stopped it do.
        is_settled, settled = (
            max(speed, last_speed) < 0.5 * still,
            world.quality.heap_settled if world.is_heap else SETTLED_ERROR,
        )
        solver.aim, solver.loosest = settled / step, (fine if is_settled else settled) / step
        return
    # In sizes a step. What gravity alone would do in one is no motion.
    rate = math.sqrt(square) * step
    motion = min(rate, speed / STEPS_PER_FALL) * (not world.solves_fully)
    solver.aim = max(min(RELATIVE_AIM * rate, COARSE_AIM) * looseness, fine) / step
    coarse = world.quality.heap_coarse if world.is_heap else COARSE_ERROR * looseness
    solver.loosest = max(min(RELATIVE_ERROR * motion * looseness, coarse) / step, solver.aim)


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
