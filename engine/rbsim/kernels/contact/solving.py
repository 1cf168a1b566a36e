"""The phase in which a cluster's blocks are solved."""

from __future__ import annotations

from ..algebra.spatial import Motion
from ..algebra.vectors import ZERO, Vec3
from ..constraints.ordering import add_links, clear_nodes, connect
from ..constraints.terms import add_term
from ..dynamics.system import Link
from ..language import call, kernel, part, routine
from ..stepping.advance import NEEDS_ROOM
from .pair_blocks import loads_on
from .solver import CONNECT, NEEDS_TABLES, ORDER, ROW, SOLVED, UNUSED, WARM_UP, Block, blocks_of
from .world import SOLVE, WORK_IN_BUDGET, World, go_to, members_of


@kernel
def solve_then(world: World, phase: int) -> None:
    world.solver.phase, world.after_solve = WARM_UP, phase
    go_to(world, SOLVE)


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
