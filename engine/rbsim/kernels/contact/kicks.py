"""One kick of a cluster: its forces and contacts change its speeds, and overlaps are eased apart.

The easing moves positions alone, so it gives nothing any speed.
"""

from __future__ import annotations

import math

from ..algebra.spatial import NO_WRENCH, Wrench, power, wrench_from
from ..algebra.vectors import ZERO, Vec3, dot
from ..collision.colliders import frame_around
from ..collision.pairs import Pair
from ..language import Table, call, kernel, larger, part, real, smaller, stage
from .blocks import kick_of, read_answer
from .events import log_blow
from .solver import POINT, ROW, TWIST, Block, rate_of
from .world import SLOP, World, aim_solver, members_of, mover_of, size_of

# Of an overlap, and at most of the smaller body's size: what is taken out in one tick.
EASING, FASTEST_EASING = 0.5, 0.01
# Contacts that give a mover more than this many times the acceleration of its forces are a blow.
JOLT = 3.0
# Of the usual step: a kick too short to show that a contact has let go.
BRIEF = 0.01


@kernel
def bear(pair: Pair, point: Vec3, wrench: Wrench) -> None:
    pair.a.load += wrench_from(wrench, point - pair.a.link.pose.position)
    pair.b.load -= wrench_from(wrench, point - pair.b.link.pose.position)


@kernel
def keep_forces(world: World, blocks: Table[Block]) -> None:
    """For the next solve and for the samples. A short kick knows little, and changes them little."""
    longest = 0.0
    for index in members_of(world):
        mover = world.movers[index]
        longest = larger(longest, kick_of(world, mover))
        for collider in mover.colliders:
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
        kick = larger(kick_of(world, mover_of(world, pair.a)), kick_of(world, mover_of(world, pair.b)))
        impulse, weight = frame_around(pair.normal) * block.impulse, 1 / larger(kick, 0.5 * world.usual_step)
        if block.kind == TWIST:
            pair.twist += (impulse - pair.twist * kick) * weight
            bear(pair, ZERO, Wrench(pair.twist, ZERO))
            continue
        point, place = block.point, pair.a.pose.position + block.point.offset
        if block.impulse.x > 0 and point.approach > pair.least_bounce:
            log_blow(world, pair, place, impulse)
        if block.impulse.x > 0 and not (point.closes and world.is_exact):
            point.force += (impulse - point.force * kick) * weight
            bear(pair, place, Wrench(ZERO, point.force))
        elif kick > BRIEF * world.usual_step:
            point.force = ZERO


@kernel
def aim_easing(world: World, blocks: Table[Block]) -> bool:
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
            block.enabled = gap < FASTEST_EASING * size
            if gap < 0:
                gap = larger(gap * smaller(share, EASING), -FASTEST_EASING * size * share)
        elif block.kind == TWIST or block.most < math.inf:
            block.enabled = False
        else:
            needed |= gap < -1e-9 or (block.least < 0 and gap > 1e-9)
        block.offset, block.impulse, block.friction = Vec3(gap, 0.0, 0.0), ZERO, 0.0
    return needed


@stage
def kick(world: World) -> None:
    """Leaves each mover's `change` and `shift`, and does not apply them."""
    solver = world.solver
    call(world.stages.build_blocks, world)
    blocks = part(solver.blocks, 0, solver.count)
    aim_solver(world, 1e-4)
    call(world.stages.solve_blocks, solver)
    world.is_converged = solver.sweeps < solver.most_sweeps
    world.budget -= len(blocks) * (2 + solver.sweeps // 4)
    keep_forces(world, blocks)
    for index in members_of(world):
        mover, square = world.movers[index], 0.0
        read_answer(world, mover, mover.change, kick_of(world, mover))
        for x in part(solver.x, mover.first, len(mover.change)):
            square += real(x * x)
        pulled = lift = 0.0
        for link in mover.stepper.system.links:
            pulled += real(power(link.pull, link.inertia * link.pull))
        mover.jolted = square > pulled * (JOLT * real(kick_of(world, mover))) ** 2
        for collider in mover.colliders:
            lift -= real(dot(collider.load.force, mover.stepper.system.gravity))
        mover.stepper.system.is_supported = lift > 0

    world.eases = world.step > 0 and aim_easing(world, blocks)
    if world.eases:
        solver.most_sweeps, solver.tolerance, solver.noise = min(solver.most_sweeps // 3, 200), 1e-2, 0.0
        call(world.stages.solve_blocks, solver)
        for index in members_of(world):
            read_answer(world, world.movers[index], world.movers[index].shift, 0.0)
