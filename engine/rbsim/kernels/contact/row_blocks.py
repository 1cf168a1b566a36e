"""The blocks of a mechanism's rows: its loops, couplings, limits and dry friction."""

from __future__ import annotations

import math

from ..algebra.vectors import Vec3
from ..constraints.rows import Row
from ..constraints.terms import MOST_TERMS, row_terms
from ..language import (
    Scalar,
    clamp,
    kernel,
    larger,
    part,
    real,
)
from .blocks import NO_COLUMNS, add_entries, finish_block
from .islands import ContactIsland
from .solver import (
    ROW,
    Block,
    Slab,
)
from .tolerances import LOOP_GIVE, LOOP_RECOVERY, SHORTEST_STEP, SLOP
from .world import World, kick_of

# A limit further off than this, in radians or in sizes of its island, is left out unless its joint hurries there.
NEAR_LIMIT = 0.05


@kernel
def give_of(island: ContactIsland, row: Row) -> float:
    """A loop is a damper and a spring, side by side. This is its rate for each unit of impulse in a whole step."""
    return LOOP_GIVE * (row.unit / island.span) ** 2 / island.mass


@kernel
def stretch_of(world: World, island: ContactIsland, row: Row) -> Scalar:
    """As much of a loop's error as its force explains. The rest is eased away."""
    most = 2 * LOOP_RECOVERY * give_of(island, row) * abs(row.last_force) * world.turning_step**2
    return clamp(row.error, -most, most)


@kernel
def soften(block: Block, give: Scalar) -> None:
    """Set the give of a block of one row."""
    block.give, block.coupling = give, Vec3(larger(block.coupling.x - block.give, 0.0) + give, 0.0, 0.0)
    block.normal_mass, block.enabled = 1 / block.coupling.x, True


@kernel
def add_row(world: World, slab: Slab, island: ContactIsland, row: Row, is_equality: bool) -> None:
    solver, step, kick = world.solver, world.step, kick_of(world, island)
    bend = row.coasting * (step * (0.5 if world.bends else 0.0))
    rate = row.rate + (row.acceleration - row.coasting) * kick + bend
    is_limit, unit = not is_equality and row.friction <= 0, min(island.size, 1.0)
    reach = NEAR_LIMIT * unit + 2 * step * abs(real(rate)) if step > 0 else SLOP * unit
    if is_limit and row.error > reach and row.last_force <= 0:
        return
    block, first = solver.blocks[slab.first_block + slab.count], solver.entry_count
    block.terms = row_terms(row, part(solver.terms, solver.term_count, MOST_TERMS))
    slab.count, solver.term_count = slab.count + 1, solver.term_count + len(block.terms)
    for term in block.terms:
        add_entries(solver, first, island, term.link, term.loads)
    block.entries, block.has_lane = part(solver.entries, first, solver.entry_count - first), False
    block.first, block.other_first, block.mine, block.theirs = 0, 0, NO_COLUMNS, NO_COLUMNS
    finish_block(block, ROW)
    block.row, block.gap, block.impulse = row, row.error, Vec3(row.last_force * kick, 0.0, 0.0)
    block.size, block.bend = min(row.unit, unit) if is_equality else unit, Vec3(bend, 0.0, 0.0)
    if is_equality:
        block.least = -math.inf
        longest, stretch = world.turning_step, stretch_of(world, island, row)
        block.gap = row.error - stretch
        if world.at_impact:
            soften(block, give_of(island, row))
        else:
            soften(block, give_of(island, row) * longest / larger(kick, SHORTEST_STEP * longest))
            rate += stretch / (LOOP_RECOVERY * longest)
    elif not is_limit:
        block.least, block.most = -row.friction * kick, row.friction * kick
    elif step > 0:
        rate, block.gap = rate + larger(row.error, 0.0) / step, row.error - larger(row.error, 0.0)
    block.offset = Vec3(rate, 0.0, 0.0)
