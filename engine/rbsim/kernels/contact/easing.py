"""Easing overlaps apart and loops together. That moves positions alone, so it gives nothing any speed."""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Vec3, norm
from ..language import kernel, larger, real, smaller
from .approach import NEAR
from .blocks import read_answer, soften
from .solver import POINT, TWIST, blocks_of, rate_of
from .tolerances import DEPENETRATION, FASTEST_DEPENETRATION, LOOP_SLOP, SHORTEST_STEP, SLOP
from .world import World, members_of

# Of the mean move that is asked for. By the largest, light links would pass an overlap around and never lift a load.
EASING_ERROR = 0.3
# In the largest move that is asked for: how far it may slide or turn anything. Its tangents are good only nearby.
LEVERAGE = 4.0
# Of the size, in a step: what is moved by more is still on its way out, and does not fall asleep.
RESTLESS = 10 * SLOP


@kernel
def prepare_easing(world: World) -> bool:
    """Turn the blocks into those of the positions. False if no move is needed."""
    needed, total, count, share = False, 0.0, 0, world.step / world.turning_step
    solver, world.largest_move = world.solver, 0.0
    # What the kick may have got wrong is not worth moving for.
    noise = max(solver.error * real(world.step), 2 * SLOP)
    kick_share = larger(share, SHORTEST_STEP)
    for block in blocks_of(world.solver):
        if not block.enabled:
            continue
        gap, size = block.gap + rate_of(block, world.solver.x).x * world.step, block.size
        if block.kind == POINT:
            needed |= gap < -noise * size
            gap += SLOP * size
            block.enabled = gap < FASTEST_DEPENETRATION * size
            if gap < 0:
                gap = larger(gap * smaller(share, DEPENETRATION), -FASTEST_DEPENETRATION * size * share)
        elif block.kind == TWIST or block.most < math.inf:
            block.enabled, gap = False, 0.0
        elif block.give > 0:
            gap = block.gap
            needed |= abs(gap) > LOOP_SLOP * size
            soften(block, block.give * kick_share)
        else:
            needed |= gap < -LOOP_SLOP * size
        move = (abs(real(gap)) if block.least < 0 else -real(gap)) / size
        if move > 0:
            total, count, world.largest_move = total + move, count + 1, max(world.largest_move, move)
        block.offset, block.impulse, block.friction = Vec3(gap, 0.0, 0.0), ZERO, 0.0
    solver.is_thorough = False
    solver.aim = max(EASING_ERROR * total / max(count, 1), 0.25 * SLOP)
    solver.loosest = max(EASING_ERROR * world.largest_move, 0.5 * noise, solver.aim)
    return needed and count > 0


@kernel
def read_shifts(world: World) -> None:
    """Give each island the `shift` that was solved for, or as much of it as can be trusted."""
    farthest, restless = 1e-300, RESTLESS * real(world.step) / world.longest_step
    for block in blocks_of(world.solver):
        if block.kind == POINT:
            farthest = max(farthest, real(norm(rate_of(block, world.solver.x) - block.offset)) / block.size)
    for index in members_of(world):
        island = world.islands[index]
        read_answer(world, island, island.shift, 0.0)
        for link in island.stepper.system.links:
            turn = real(norm(link.correction.angular))
            farthest = max(farthest, 0.5 * turn)
            if real(norm(link.correction.linear)) / island.size + turn > restless:
                island.still_time = 0.0
    share = max(LEVERAGE * world.largest_move, NEAR) / farthest
    if share < 1:
        for index in members_of(world):
            shift = world.islands[index].shift
            for place in range(len(shift)):
                shift[place] *= share
