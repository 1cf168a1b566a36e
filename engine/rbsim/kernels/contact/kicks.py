"""One kick of a cluster: its forces and contacts change its speeds, and overlaps are eased apart.

The easing moves positions alone, so it gives nothing any speed.
"""

from __future__ import annotations

import math

from ..algebra.spatial import NO_WRENCH, Wrench, power, wrench_from
from ..algebra.vectors import ZERO, Vec3, dot
from ..collision.colliders import frame_around
from ..collision.pairs import Pair
from ..language import Table, call, kernel, larger, part, real, routine, smaller
from .blocks import kick_of, read_answer
from .events import log_impact
from .solver import POINT, ROW, TWIST, Block, rate_of
from .world import SLOP, World, configure_solver, island_of, members_of, size_of

# Of an overlap, and at most of the smaller body's size: what is taken out in one tick.
DEPENETRATION, FASTEST_DEPENETRATION = 0.5, 0.01
# Contacts that give an island more than this many times the acceleration of its forces are a blow.
IMPULSIVE = 3.0
# Of the usual step: a kick too short to show that a contact has let go.
BRIEF = 0.01


@kernel
def add_contact_load(pair: Pair, point: Vec3, wrench: Wrench) -> None:
    pair.a.load += wrench_from(wrench, point - pair.a.link.pose.position)
    pair.b.load -= wrench_from(wrench, point - pair.b.link.pose.position)


@kernel
def keep_forces(world: World, blocks: Table[Block]) -> None:
    """Keep the impulses as forces, for the next solve and for the samples.

    A short kick knows little, and changes them little.
    """
    longest = 0.0
    for index in members_of(world):
        island = world.islands[index]
        longest = larger(longest, kick_of(world, island))
        for collider in island.colliders:
            collider.load = NO_WRENCH
    for block in blocks:
        if block.kind == ROW:
            row = block.row
            row.last_force += (block.impulse.x - row.last_force * longest) / larger(
                longest, 0.5 * world.usual_step
            )
            if abs(block.impulse.x) <= 0 and longest > BRIEF * world.usual_step:
                row.last_force = 0.0
            continue
        pair = block.pair
        kick = larger(kick_of(world, island_of(world, pair.a)), kick_of(world, island_of(world, pair.b)))
        frame = frame_around(pair.normal if block.kind == TWIST else block.point.normal)
        impulse, weight = frame * block.impulse, 1 / larger(kick, 0.5 * world.usual_step)
        if block.kind == TWIST:
            pair.twist += (impulse - pair.twist * kick) * weight
            add_contact_load(pair, ZERO, Wrench(pair.twist, ZERO))
            continue
        point, place = block.point, pair.a.pose.position + block.point.offset
        if block.impulse.x > 0 and point.approach > pair.least_bounce:
            log_impact(world, pair, place, impulse)
        if block.impulse.x > 0 and not (point.closes and world.is_exact):
            point.force += (impulse - point.force * kick) * weight
            add_contact_load(pair, place, Wrench(ZERO, point.force))
        elif kick > BRIEF * world.usual_step:
            point.force = ZERO


@kernel
def prepare_depenetration(world: World, blocks: Table[Block]) -> bool:
    """Turn the blocks into those of the positions. False if there is no need."""
    needed, share = False, world.step / world.tick
    for block in blocks:
        if not block.enabled:
            continue
        gap, size = block.gap + rate_of(block, world.solver.x).x * world.step, 1.0
        if block.kind == POINT:
            size = size_of(block.pair)
            if -real(block.point.gap) > world.deepest * size:
                world.deepest, world.deepest_time = -real(block.point.gap) / size, world.now
                world.deepest_body, world.deepest_other = block.pair.a.body.index, block.pair.b.body.index
            needed |= gap < -2 * SLOP * size
            gap += SLOP * size
            block.enabled = gap < FASTEST_DEPENETRATION * size
            if gap < 0:
                gap = larger(gap * smaller(share, DEPENETRATION), -FASTEST_DEPENETRATION * size * share)
        elif block.kind == TWIST or block.most < math.inf:
            block.enabled = False
        else:
            needed |= gap < -1e-9 or (block.least < 0 and gap > 1e-9)
        block.offset, block.impulse, block.friction = Vec3(gap, 0.0, 0.0), ZERO, 0.0
    return needed


@routine
def kick(world: World) -> None:
    """Solve for a cluster's contact impulses. Leaves each island's `change` and `shift`, and does not apply them."""
    solver = world.solver
    call(world.routines.build_blocks, world)
    blocks = part(solver.blocks, 0, solver.count)
    configure_solver(world, 1e-4)
    call(world.routines.solve_blocks, solver)
    world.is_converged = solver.sweeps < solver.most_sweeps
    world.budget -= len(blocks) * (2 + solver.sweeps // 4)
    keep_forces(world, blocks)
    for index in members_of(world):
        island, square = world.islands[index], 0.0
        read_answer(world, island, island.change, kick_of(world, island))
        for x in part(solver.x, island.first, len(island.change)):
            square += real(x * x)
        pulled = lift = 0.0
        for link in island.stepper.system.links:
            pulled += real(power(link.pull, link.inertia * link.pull))
        island.had_impulsive_kick = square > pulled * (IMPULSIVE * real(kick_of(world, island))) ** 2
        for collider in island.colliders:
            lift -= real(dot(collider.load.force, island.stepper.system.gravity))
        island.stepper.system.is_supported = lift > 0

    world.depenetrates = world.step > 0 and prepare_depenetration(world, blocks)
    if world.depenetrates:
        solver.most_sweeps, solver.tolerance, solver.noise = min(solver.most_sweeps // 3, 200), 1e-2, 0.0
        call(world.routines.solve_blocks, solver)
        for index in members_of(world):
            read_answer(world, world.islands[index], world.islands[index].shift, 0.0)
