"""Easing overlaps apart and loops together. That moves positions alone, so it gives nothing any speed."""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Vec3, dot, norm
from ..integrators.stepper import displace
from ..language import Scalar, Table, call, kernel, larger, part, real, routine, smaller
from .answers import read_answer
from .islands import ContactIsland
from .jobs import member_at, sections_of
from .row_blocks import soften
from .solver import POINT, TWIST, Block, blocks_in, rate_of
from .tolerances import DEPENETRATION, LOOP_SLOP, SHORTEST_STEP
from .world import Section, Worker, World

# Of the mean move that is asked for. By the largest, light links would pass an overlap around and never lift a load.
EASING_ERROR = 0.3
# In the largest move that is asked for: how far it may slide or turn anything. Its tangents are good only nearby.
LEVERAGE = 4.0
# In slops, in a step: what is moved by more is still on its way out, and does not fall asleep.
RESTLESS = 10.0
# In slops: what it may leave of an overlap in a heap. After so many sweeps it may leave more.
HEAP_OVERLAP, HEAP_SWEEPS = 4.0, 10


@kernel
def noise_in(world: World) -> float:
    """What the kick may have got wrong is not worth moving for."""
    return max(0.0 if world.is_heap else world.solver.error * real(world.step), 2 * world.quality.slop)


@kernel
def easing_share(world: World) -> Scalar:
    """The share of a whole step's easing that is due. A heap's last sample gets one too."""
    return 1.0 + 0.0 * world.step if world.is_heap and world.is_closing else world.step / world.turning_step


@kernel
def turn_blocks(world: World, section: Section, blocks: Table[Block]) -> None:
    """Turn the blocks into those of the positions."""
    needed, total, largest, count, share = False, 0.0, 0.0, 0, easing_share(world)
    lift = world.quality.easing
    noise, slop, kick_share = noise_in(world), world.quality.slop, larger(share, SHORTEST_STEP)
    for block in blocks:
        if not block.enabled:
            continue
        gap, size = block.gap + rate_of(block, world.solver.x).x * world.step, block.size
        if block.kind == POINT:
            # Only what crumbles has a bound.
            is_firm, block.most = block.most >= math.inf, math.inf
            needed |= is_firm and gap < -noise * size
            gap = gap + slop * size if is_firm else lift * size + 0.0 * gap
            block.enabled = gap < lift * size
            if gap < 0:
                gap = larger(
                    gap * (1.0 if world.is_heap and gap > -lift * size else smaller(share, DEPENETRATION)),
                    -lift * size * share,
                )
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
            total, count, largest = total + move, count + 1, max(largest, move)
        block.offset, block.impulse, block.friction = Vec3(gap, 0.0, 0.0), ZERO, 0.0
    section.needs_easing, section.moves, section.total_move, section.largest_move = (
        needed,
        count,
        total,
        largest,
    )


@kernel
def prepare_easing(world: World) -> bool:
    """Set the tolerances. False if no move is needed. Follows `turn_blocks`."""
    solver, needed, total, count, world.largest_move = world.solver, False, 0.0, 0, 0.0
    for section in sections_of(world):
        needed, total, count = (
            needed or section.needs_easing,
            total + section.total_move,
            count + section.moves,
        )
        world.largest_move = max(world.largest_move, section.largest_move)
    solver.aim = max(EASING_ERROR * total / max(count, 1), 0.25 * world.quality.slop)
    solver.loosest = max(EASING_ERROR * world.largest_move, 0.5 * noise_in(world), solver.aim)
    solver.is_thorough = solver.has_friction = False
    solver.cheap_sweeps = solver.good_enough = 0.0
    solver.spare_work = solver.least_sweeps = 0
    if world.is_heap:
        left, most = EASING_ERROR * world.largest_move, HEAP_OVERLAP * world.quality.slop
        solver.aim, solver.cheap_sweeps = min(max(left, world.quality.slop), most), HEAP_SWEEPS
        solver.loosest = max(left, min(world.largest_move, most), solver.aim)
    return needed and count > 0


@routine
def read_shifts(worker: Worker) -> None:
    """Give each island the `shift` that was solved for."""
    world, x = worker.world, worker.world.solver.x
    section, square = world.sections[worker.hand.item], 1e-300
    restless = (
        RESTLESS * world.quality.slop * real(easing_share(world)) * world.turning_step / world.longest_step
    )
    blocks = blocks_in(world.solver.slabs[worker.hand.item])
    for block in part(blocks, 0, 0 if world.is_heap else len(blocks)):
        if block.kind == POINT:
            slide = rate_of(block, x) - block.offset
            square = max(square, real(dot(slide, slide)) / (block.size * block.size))
    section.farthest = math.sqrt(square)
    members = section.members
    for place in range(len(members)):
        island = member_at(world, members, place)
        read_answer(world, island, island.shift, 0.0)
        for link in island.links:
            turn = real(norm(link.correction.angular))
            move = real(norm(link.correction.linear)) / island.size
            # In a heap that stands for the slide at its points, but a stack is lifted far without any.
            section.farthest = max(section.farthest, 0.5 * turn, 0.1 * move if world.is_heap else 0.0)
            if move + turn > restless:
                island.still_time = 0.0
    worker.hand.work += len(section.members)


@kernel
def trust_shifts(world: World) -> None:
    """Cut them to what can be trusted. Follows `read_shifts`."""
    share = 1.0
    for section in sections_of(world):
        share = min(share, max(LEVERAGE * world.largest_move, world.near) / section.farthest)
    for index in part(world.members, 0, world.member_count * (share < 1)):
        moves = world.islands[index].shift
        for place in range(len(moves)):
            moves[place] *= share


@kernel
def shift(world: World, island: ContactIsland) -> None:
    if island.is_lone:
        displace(island.stepper.system, island.stepper.q0, island.shift, island.stepper.q0)
    else:
        call(world.routines.shift_links, island)
