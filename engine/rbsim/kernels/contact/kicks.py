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
from .blocks import kick_of, read_answer, soften
from .events import log_crushes, log_failure, log_impact
from .retries import note_strays
from .solver import POINT, ROW, TWIST, Block, blocks_of, rate_of
from .solving import solve_then, tolerance_of_rates
from .step_control import is_accepted
from .tolerances import DEPENETRATION, FASTEST_DEPENETRATION, LOOP_SLOP, SHORTEST_STEP, SLOP
from .world import BEGIN_KICK, END_KICK, MOVE, World, go_to, island_of, members_of

# Contacts that give an island more than this many times the acceleration of its forces are a blow.
IMPULSIVE = 3.0
# Of the usual step: a kick too short to show that a contact has let go.
BRIEF = 0.01
# Of the largest move that is asked for: the tolerance in easing overlaps apart.
EASING_ERROR = 0.3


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
        if block.impulse.x > 0 and not point.closes:
            point.force += (impulse - point.force * kick) * weight
            add_contact_load(pair, place, Wrench(ZERO, point.force))
        elif kick > BRIEF * world.usual_step:
            point.force = ZERO


@kernel
def prepare_depenetration(world: World, blocks: Table[Block]) -> float:
    """Turn the blocks into those of the positions. Returns the largest move, in sizes, or zero if none is needed."""
    needed, largest, share = False, 0.0, world.step / world.longest_step
    kick_share = larger(world.step / world.turning_step, SHORTEST_STEP)
    for block in blocks:
        if not block.enabled:
            continue
        gap, size = block.gap + rate_of(block, world.solver.x).x * world.step, block.size
        if block.kind == POINT:
            needed |= gap < -2 * SLOP * size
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
        largest = max(largest, (abs(real(gap)) if block.least < 0 else -real(gap)) / size)
        block.offset, block.impulse, block.friction = Vec3(gap, 0.0, 0.0), ZERO, 0.0
    return largest * needed


@routine
def begin_kick(world: World) -> None:
    call(world.routines.build_blocks, world)
    solve_then(world, END_KICK, tolerance_of_rates(world), True)


@routine
def end_kick(world: World) -> None:
    """Leave each island's `change`, and start the solve for its `shift`. Or try again with a shorter step."""
    solver, blocks = world.solver, blocks_of(world.solver)
    for index in members_of(world):
        island = world.islands[index]
        read_answer(world, island, island.change, kick_of(world, island))
    if world.step > 0 and not is_accepted(world):
        go_to(world, BEGIN_KICK)
        return
    note_strays(world)
    log_failure(world)
    log_crushes(world)
    keep_forces(world, blocks)
    for index in members_of(world):
        island, square = world.islands[index], 0.0
        for x in part(solver.x, island.first, len(island.change)):
            square += real(x * x)
        pulled = lift = 0.0
        for link in island.stepper.system.links:
            pulled += real(power(link.pull, link.inertia * link.pull))
        island.had_impulsive_kick = square > pulled * (IMPULSIVE * real(kick_of(world, island))) ** 2
        for collider in island.colliders:
            lift -= real(dot(collider.load.force, island.stepper.system.gravity))
        island.stepper.system.is_supported = lift > 0
    world.budget -= len(blocks) + world.member_count
    if world.step > BRIEF * world.usual_step:
        call(world.routines.limit_steps, world)
    if world.floats:
        call(world.routines.note_momentum, world)

    largest = prepare_depenetration(world, blocks) if world.step > 0 else 0.0
    world.depenetrates = largest > 0
    if world.depenetrates:
        solve_then(world, MOVE, max(EASING_ERROR * largest, 0.25 * SLOP), False)
    else:
        go_to(world, MOVE)
