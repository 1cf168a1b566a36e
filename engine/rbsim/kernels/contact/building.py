"""Building the solver's blocks for a cluster.

A block's offset is the rate that it would have in the middle of the coming coast, after a kick without contacts.
"""

from __future__ import annotations

from ..algebra.vectors import ZERO, dot
from ..collision.pairs import pair_at
from ..language import (
    LANES,
    Table,
    kernel,
    part,
    real,
    routine,
)
from .jobs import sections_of
from .pair_blocks import add_pair
from .row_blocks import add_row
from .solver import (
    OPEN_BATCHES,
    UNUSED,
    Block,
    blocks_in,
    on_slabs,
)
from .world import Worker, World, members_of


@kernel
def fastest_rate(blocks: Table[Block]) -> float:
    """The square of the largest rate that closes or bears a load, over its size."""
    square = 0.0
    for block in blocks:
        if block.enabled and (block.offset.x < 0 or block.impulse.x > 0):
            square = max(square, real(dot(block.offset, block.offset)) / (block.size * block.size))
    return square


@routine
def build_blocks(worker: Worker) -> None:
    """Fill a slab with its section's pairs. The rest has the rows too."""
    world, solver = worker.world, worker.world.solver
    section, slab = world.sections[worker.hand.item], solver.slabs[worker.hand.item]
    slab.count = 0
    if worker.hand.item == solver.slab_count and not world.is_plain:
        for index in members_of(world):
            island = world.islands[index]
            for place in range(len(island.rows)):
                add_row(world, slab, island, island.rows[place], place < len(island.constraints.equalities))
    for place in range(len(section.slots)):
        pair = pair_at(world.pool, section.slots, place)
        if pair.count:
            add_pair(world, slab, pair)
    section.rate = fastest_rate(blocks_in(slab))
    if worker.hand.item < solver.slab_count:
        for block in part(solver.blocks, slab.first_block + slab.count, section.blocks - slab.count):
            block.kind, block.enabled, block.impulse, block.leans_on = UNUSED, False, ZERO, 0
    worker.hand.work += slab.count


@kernel
def build_all(world: World) -> float:
    """Build the cluster's blocks. Returns their `fastest_rate`."""
    solver, first, rate = world.solver, 0, 0.0
    solver.term_count, solver.entry_count, solver.is_connected, solver.has_friction = 0, 0, False, True
    for place in range(solver.slab_count + 1):
        slab = solver.slabs[place]
        slab.first_block, slab.first_batch = first, first // LANES + place * (OPEN_BATCHES + 1) + 1
        first += world.sections[place].blocks
    on_slabs(solver, world.routines.build_blocks)
    solver.count = solver.slabs[solver.slab_count].first_block + solver.slabs[solver.slab_count].count
    for section in sections_of(world):
        rate = max(rate, section.rate)
    world.budget -= solver.count + solver.entry_count // 20
    return rate
